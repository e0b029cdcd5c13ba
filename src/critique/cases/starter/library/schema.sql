-- The DDL, as you write it or as your database exports it. Models get schema.txt in its place, if there is one.
-- Bugs are proven on rows that obey these keys and constraints, so declare all that hold.

CREATE TABLE members (
    id         $integer NOT NULL,
    name       $text NOT NULL,
    branch     $text NOT NULL,
    joined_on  DATE NOT NULL,
    PRIMARY KEY (id)$unenforced
);

CREATE TABLE books (
    id     $integer NOT NULL,
    title  $text NOT NULL,
    genre  $text,
    PRIMARY KEY (id)$unenforced
);

CREATE TABLE loans (
    id           $integer NOT NULL,
    member_id    $integer NOT NULL,
    book_id      $integer NOT NULL,
    lent_on      DATE NOT NULL,
    due_on       DATE NOT NULL,
    returned_on  DATE,
    fine_cents   $integer NOT NULL,
    PRIMARY KEY (id)$unenforced,
    FOREIGN KEY (member_id) REFERENCES members (id)$unenforced,
    FOREIGN KEY (book_id) REFERENCES books (id)$unenforced
);
