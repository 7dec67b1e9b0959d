"""Events as OpenSearch finds them."""

import json
from urllib.request import Request, urlopen

from indexer.events import Event, document_id


class Search:
    def __init__(self, url: str) -> None:
        self._url = f"{url}/events"

    def index(self, event: Event) -> None:
        self._send("PUT", f"_doc/{document_id(event)}?refresh=true", vars(event))

    def events_of(self, tenant: str) -> list[Event]:
        found = self._send("POST", "_search", {"query": {"term": {"tenant.keyword": tenant}}})
        return [Event(**hit["_source"]) for hit in found["hits"]["hits"]]

    def _send(self, method: str, path: str, body: dict) -> dict:
        headers = {"Content-Type": "application/json"}
        request = Request(f"{self._url}/{path}", json.dumps(body).encode(), headers, method=method)
        with urlopen(request, timeout=120) as response:
            return json.load(response)
