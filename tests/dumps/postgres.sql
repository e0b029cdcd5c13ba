--
-- PostgreSQL database dump
--
\restrict key
-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE DATABASE shop WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE_PROVIDER = libc LOCALE = 'C.UTF-8';
ALTER DATABASE shop OWNER TO owner;
\unrestrict key
\connect shop
\restrict key
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA audit;
ALTER SCHEMA audit OWNER TO owner;
CREATE EXTENSION IF NOT EXISTS btree_gist WITH SCHEMA public;
COMMENT ON EXTENSION btree_gist IS 'support for indexing common datatypes in GiST';
CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;
COMMENT ON EXTENSION citext IS 'data type for case-insensitive character strings';
CREATE TYPE public.address AS (
	street text,
	zip integer
);
ALTER TYPE public.address OWNER TO owner;
CREATE DOMAIN public.percent AS numeric(5,2) NOT NULL
	CONSTRAINT percent_check CHECK (((VALUE >= (0)::numeric) AND (VALUE <= (100)::numeric)));
ALTER DOMAIN public.percent OWNER TO owner;
CREATE TYPE public.status AS ENUM (
    'new',
    'paid',
    'it''s off'
);
ALTER TYPE public.status OWNER TO owner;
CREATE FUNCTION public.sign_of(x integer) RETURNS integer
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT
         CASE
             WHEN (x > 0) THEN 1
             ELSE 0
         END AS "case";
END;
ALTER FUNCTION public.sign_of(x integer) OWNER TO owner;
CREATE FUNCTION public.touch() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$ begin new.seen := now(); -- don't; $$
 create table if not exists nope (x int); return new; end $_$;
ALTER FUNCTION public.touch() OWNER TO owner;
SET default_tablespace = '';
SET default_table_access_method = heap;
--
-- Name: users; Type: TABLE; Schema: audit; Owner: owner
--
CREATE TABLE audit.users (
    id integer NOT NULL,
    user_id integer,
    note text,
    CONSTRAINT users_note_check CHECK (((note ~~ 'n%'::text) AND (length(note) > 1)))
);
ALTER TABLE audit.users OWNER TO owner;
CREATE SEQUENCE audit.users_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE audit.users_id_seq OWNER TO owner;
ALTER SEQUENCE audit.users_id_seq OWNED BY audit.users.id;
CREATE TABLE public.bookings (
    room integer,
    during tsrange
);
ALTER TABLE public.bookings OWNER TO owner;
CREATE TABLE public.places (
    name text NOT NULL,
    size integer,
    CONSTRAINT places_size_check CHECK ((size > 0))
);
ALTER TABLE public.places OWNER TO owner;
CREATE TABLE public.capitals (
    NOT NULL size,
    country text
)
INHERITS (public.places);
ALTER TABLE public.capitals OWNER TO owner;
CREATE TABLE public.events (
    id integer NOT NULL,
    day date NOT NULL
)
PARTITION BY RANGE (day);
ALTER TABLE public.events OWNER TO owner;
CREATE TABLE public.events_2024 (
    id integer CONSTRAINT events_id_not_null NOT NULL,
    day date CONSTRAINT events_day_not_null NOT NULL
);
ALTER TABLE public.events_2024 OWNER TO owner;
CREATE TABLE public.events_2025 (
    id integer CONSTRAINT events_id_not_null NOT NULL,
    day date CONSTRAINT events_day_not_null NOT NULL
);
ALTER TABLE public.events_2025 OWNER TO owner;
CREATE TABLE public.lines (
    order_id bigint NOT NULL,
    n integer NOT NULL,
    sku text
)
WITH (fillfactor='70');
ALTER TABLE public.lines OWNER TO owner;
CREATE TABLE public.orders (
    id bigint NOT NULL,
    user_id integer NOT NULL,
    state public.status DEFAULT 'new'::public.status NOT NULL,
    history public.status[],
    discount public.percent,
    price numeric,
    qty smallint,
    total numeric GENERATED ALWAYS AS ((price * (qty)::numeric)) STORED,
    is_open boolean,
    fee money,
    CONSTRAINT orders_price_check CHECK ((price > '-1.5'::numeric)),
    CONSTRAINT orders_qty_check CHECK ((qty = ANY (ARRAY[1, 2, '-3'::integer]))),
    CONSTRAINT orders_state_check CHECK ((state <> 'it''s off'::public.status))
);
ALTER TABLE public.orders OWNER TO owner;
COMMENT ON COLUMN public.orders.price IS 'In euros';
CREATE SEQUENCE public.orders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.orders_id_seq OWNER TO owner;
ALTER SEQUENCE public.orders_id_seq OWNED BY public.orders.id;
CREATE VIEW public.paid AS
 SELECT id AS order_id,
    total
   FROM public.orders
  WHERE (state = 'paid'::public.status)
  WITH LOCAL CHECK OPTION;
ALTER VIEW public.paid OWNER TO owner;
CREATE TABLE public.returns (
    order_id bigint,
    n integer
);
ALTER TABLE public.returns OWNER TO owner;
CREATE MATERIALIZED VIEW public.totals AS
 SELECT user_id,
    sum(total) AS s
   FROM public.orders
  WHERE (state = ANY (ARRAY['new'::public.status, 'paid'::public.status]))
  GROUP BY user_id
  WITH NO DATA;
ALTER MATERIALIZED VIEW public.totals OWNER TO owner;
--
-- Name: users; Type: TABLE; Schema: public; Owner: owner
--
CREATE TABLE public.users (
    id integer NOT NULL,
    email public.citext NOT NULL,
    nick character varying(20) COLLATE pg_catalog."C",
    kind character varying(8) DEFAULT 'a'::character varying,
    "Full Name" text,
    tags text[],
    doc jsonb,
    ip inet,
    home public.address,
    seen timestamp(3) with time zone DEFAULT now(),
    favourite_order bigint,
    wait interval day to second(2),
    flags bit varying(5),
    grade character(2),
    CONSTRAINT users_grade_check CHECK ((grade <> ALL (ARRAY['x'::bpchar, 'y'::bpchar]))),
    CONSTRAINT users_kind_check CHECK (((kind)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])))
);
ALTER TABLE public.users OWNER TO owner;
COMMENT ON TABLE public.users IS 'People; don''t drop';
ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY public.events ATTACH PARTITION public.events_2024 FOR VALUES FROM (MINVALUE) TO ('2025-01-01');
ALTER TABLE ONLY public.events ATTACH PARTITION public.events_2025 FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
ALTER TABLE ONLY audit.users ALTER COLUMN id SET DEFAULT nextval('audit.users_id_seq'::regclass);
ALTER TABLE ONLY public.orders ALTER COLUMN id SET DEFAULT nextval('public.orders_id_seq'::regclass);
--
-- Data for Name: users; Type: TABLE DATA; Schema: audit; Owner: owner
--
COPY audit.users (id, user_id, note) FROM stdin;
\.
--
-- Data for Name: bookings; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.bookings (room, during) FROM stdin;
\.
--
-- Data for Name: capitals; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.capitals (name, size, country) FROM stdin;
\.
--
-- Data for Name: events_2024; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.events_2024 (id, day) FROM stdin;
\.
--
-- Data for Name: events_2025; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.events_2025 (id, day) FROM stdin;
\.
--
-- Data for Name: lines; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.lines (order_id, n, sku) FROM stdin;
\.
--
-- Data for Name: orders; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.orders (id, user_id, state, history, discount, price, qty, is_open, fee) FROM stdin;
\.
--
-- Data for Name: places; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.places (name, size) FROM stdin;
\.
--
-- Data for Name: returns; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.returns (order_id, n) FROM stdin;
\.
--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: owner
--
COPY public.users (id, email, nick, kind, "Full Name", tags, doc, ip, home, seen, favourite_order, wait, flags, grade) FROM stdin;
1	secret@example.com	o'neil	a	a;\nCREATE TABLE x (y int); /* "	\N	\N	\N	\N	2026-12-25 09:16:40.023+00	\N	\N	\N	\N
\.
SELECT pg_catalog.setval('audit.users_id_seq', 1, false);
SELECT pg_catalog.setval('public.orders_id_seq', 1, false);
SELECT pg_catalog.setval('public.users_id_seq', 1, true);
ALTER TABLE ONLY audit.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.bookings
    ADD CONSTRAINT bookings_room_during_excl EXCLUDE USING gist (room WITH =, during WITH &&);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id, day);
ALTER TABLE ONLY public.events_2024
    ADD CONSTRAINT events_2024_pkey PRIMARY KEY (id, day);
ALTER TABLE ONLY public.events_2025
    ADD CONSTRAINT events_2025_pkey PRIMARY KEY (id, day);
ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_order_id_sku_key UNIQUE NULLS NOT DISTINCT (order_id, sku);
ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (order_id, n);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX one_open ON public.orders USING btree (user_id) INCLUDE (qty) WHERE is_open;
CREATE UNIQUE INDEX totals_user_id_idx ON public.totals USING btree (user_id);
CREATE UNIQUE INDEX users_expr_idx ON public.users USING btree (((doc ->> 'key'::text)));
CREATE UNIQUE INDEX users_lower_idx ON public.users USING btree (lower((nick)::text) text_pattern_ops DESC);
ALTER INDEX public.events_pkey ATTACH PARTITION public.events_2024_pkey;
ALTER INDEX public.events_pkey ATTACH PARTITION public.events_2025_pkey;
CREATE RULE r AS
    ON DELETE TO public.lines DO ( INSERT INTO public.returns (order_id, n)
  VALUES (1, 1);
 DELETE FROM public.returns;
);
CREATE TRIGGER touch BEFORE UPDATE ON public.users FOR EACH ROW EXECUTE FUNCTION public.touch();
ALTER TABLE ONLY audit.users
    ADD CONSTRAINT users_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_order_id_fkey FOREIGN KEY (order_id) REFERENCES public.orders(id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.returns
    ADD CONSTRAINT returns_order_id_n_fkey FOREIGN KEY (order_id, n) REFERENCES public.lines(order_id, n) MATCH FULL;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_favourite_order_fkey FOREIGN KEY (favourite_order) REFERENCES public.orders(id) NOT VALID;
ALTER TABLE public.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON public.orders USING ((user_id = 1));
GRANT SELECT ON TABLE public.bookings TO analyst;
GRANT SELECT ON TABLE public.places TO analyst;
GRANT SELECT ON TABLE public.capitals TO analyst;
GRANT SELECT ON TABLE public.events TO analyst;
GRANT SELECT ON TABLE public.events_2024 TO analyst;
GRANT SELECT ON TABLE public.events_2025 TO analyst;
GRANT SELECT ON TABLE public.lines TO analyst;
GRANT SELECT ON TABLE public.orders TO analyst;
GRANT SELECT ON TABLE public.paid TO analyst;
GRANT SELECT ON TABLE public.returns TO analyst;
GRANT SELECT ON TABLE public.totals TO analyst;
GRANT SELECT ON TABLE public.users TO analyst;
ALTER DEFAULT PRIVILEGES FOR ROLE owner GRANT SELECT ON TABLES TO analyst;
REFRESH MATERIALIZED VIEW public.totals;
--
-- PostgreSQL database dump complete
--
\unrestrict key
