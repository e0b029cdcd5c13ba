create or replace database SHOP COMMENT='The shop''s data; all of it';

create or replace schema SHOP.AUDIT with managed access;

create or replace TRANSIENT TABLE USERS (
	ID NUMBER(38,0),
	CHANGE VARIANT
);
create or replace schema SHOP.PUBLIC;

create or replace tag PII  allowed_values  'email' , 'name' ;
create or replace sequence ORDER_IDS start with 1 increment by 1 noorder;
create or replace TABLE USERS (
	ID NUMBER(38,0) NOT NULL autoincrement start 1 increment 1 noorder COMMENT 'It\'s the key; use it',
	EMAIL VARCHAR(16777216) COLLATE 'en-ci' WITH MASKING POLICY SHOP.PUBLIC.HIDE USING (EMAIL, ID) WITH TAG (SHOP.PUBLIC.PII='email'),
	"Full Name" VARCHAR(80) WITH MASKING POLICY #UNKNOWN_POLICY,
	COMMENT VARCHAR(1),
	INDEX NUMBER(3,0),
	SCORE FLOAT,
	PROFILE OBJECT,
	TAGS ARRAY,
	HOME GEOGRAPHY,
	EMBEDDING VECTOR(FLOAT, 3),
	PHOTO BINARY(8388608),
	unique (EMAIL),
	constraint PK_USERS primary key (ID) rely
) WITH ROW ACCESS POLICY SHOP.PUBLIC.OWN_ROWS ON (ID)
 WITH TAG (SHOP.PUBLIC.PII='name')
COMMENT='People'
;
create or replace TRANSIENT TABLE SHOP.PUBLIC.ORDERS cluster by LINEAR(TO_DATE(PLACED_AT), USER_ID)(
	ID NUMBER(38,0) NOT NULL DEFAULT SHOP.PUBLIC.ORDER_IDS.NEXTVAL,
	USER_ID NUMBER(38,0) NOT NULL,
	STORE_ID NUMBER(38,0),
	PLACED_AT TIMESTAMP_NTZ(9) DEFAULT CAST(CURRENT_TIMESTAMP() AS TIMESTAMP_NTZ(9)),
	SENT_AT TIMESTAMP_LTZ(9),
	NET NUMBER(12,2), // before tax
	GROSS NUMBER(14,2) AS (NET * 2),
	primary key (ID),
	foreign key (USER_ID) references SHOP.PUBLIC.USERS(ID),
	foreign key (STORE_ID) references ELSEWHERE.PUBLIC.STORES(ID)
);
create or replace secure view BIG(
	ID COMMENT 'The order',
	AMOUNT
) COMMENT='Large orders'
 as select id, net from orders where net > 100;
create or replace dynamic table DAILY(
	DAY,
	N
) target_lag = '1 hour' refresh_mode = AUTO initialize = ON_CREATE warehouse = SMALL
 as select to_date(placed_at) as day, count(*) as n from orders group by 1;
CREATE OR REPLACE FILE FORMAT LINES
	FIELD_DELIMITER = ';'
	ESCAPE = '\\'
;
CREATE OR REPLACE PROCEDURE "TIDY"()
RETURNS VARCHAR(16777216)
LANGUAGE SQL
EXECUTE AS OWNER
AS 'begin
create table scratch (x int); return ''done''; end';
create or replace stream NEW_ORDERS on table ORDERS;
create or replace task NIGHTLY
	schedule='USING CRON 0 0 * * * UTC'
	as BEGIN
insert into audit.users select 1, null;
IF (TRUE) THEN
create table scratch (x int);
END IF;
END;
create or replace cortex search service FINDER on EMAIL warehouse = SMALL as (select email from users);
