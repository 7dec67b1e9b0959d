"""Events as PostgreSQL keeps them."""

from pg8000.native import Connection

from indexer.events import Event


class Store:
    def __init__(self, host: str) -> None:
        self._database = Connection("postgres", host=host)
        self._database.run(
            "create table if not exists events"
            " (tenant text, id bigint, text text, primary key (tenant, id))"
        )

    def add(self, event: Event) -> None:
        self._database.run("insert into events values (:tenant, :id, :text)", **vars(event))

    def events(self) -> list[Event]:
        return [Event(*row) for row in self._database.run("select tenant, id, text from events")]
