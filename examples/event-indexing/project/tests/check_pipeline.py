"""The service check: two tenants' events go through the whole pipeline."""

from indexer.events import Event
from indexer.search import Search
from indexer.store import Store
from indexer.topic import consume, publish

sent = [Event("acme", 1, "invoice paid"), Event("globex", 1, "user joined")]
store, search = Store("postgres"), Search("http://search:9200")

for event in sent:
    store.add(event)
publish("broker:9092", store.events())
for event in consume("broker:9092", len(sent)):
    search.index(event)

for event in sent:
    found = search.events_of(event.tenant)
    assert found == [event], f"{event.tenant} finds {found}"
