PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, email VARCHAR(40) COLLATE NOCASE NOT NULL ON CONFLICT FAIL UNIQUE, [Full Name], "born" DATE, seen DATETIME DEFAULT (datetime('now')), `Rate (%)` DOUBLE PRECISION, big UNSIGNED BIG INT DEFAULT -1, kind TEXT CHECK (kind IN ("a", 'b')), key TEXT);
INSERT INTO users VALUES(1,'secret@example.com',NULL,NULL,'2026-12-25 09:19:36',NULL,-1,NULL,NULL);
CREATE TABLE IF NOT EXISTS 'order' (id INT, user_id INT REFERENCES USERS ON DELETE CASCADE, owner INT REFERENCES users (missing), store INT REFERENCES stores (id), net REAL, gross REAL GENERATED ALWAYS AS (net * 2) STORED, CONSTRAINT pk PRIMARY KEY (id DESC) UNIQUE (user_id, store)) STRICT, WITHOUT ROWID;
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 VALUES('users','one_key','1 1');
INSERT INTO sqlite_stat1 VALUES('users','sqlite_autoindex_users_1','1 1');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('users',1);
CREATE UNIQUE INDEX one_key ON users (trim(key) DESC);
CREATE VIEW big (id, amount) AS SELECT id, net FROM "order" WHERE net > 100;
CREATE TRIGGER tidy AFTER INSERT ON users BEGIN
  UPDATE users SET kind = CASE WHEN new.id > 1 THEN 'a' END;
  DELETE FROM "order";
END;
COMMIT;
