"""Events, from the database to the search index."""
