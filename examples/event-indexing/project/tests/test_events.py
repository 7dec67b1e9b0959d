from indexer.events import Event, document_id


def test_a_second_delivery_has_the_same_document():
    assert document_id(Event("acme", 1, "paid")) == document_id(Event("acme", 1, "paid"))


def test_two_events_have_two_documents():
    assert document_id(Event("acme", 1, "paid")) != document_id(Event("acme", 2, "paid"))
