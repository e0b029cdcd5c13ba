"""Critics that explain themselves, on SQL or on any text. One file a style; `registry` lists them."""
