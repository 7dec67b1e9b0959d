"""Events on their way through a Kafka topic."""

import json
from collections.abc import Iterable
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from indexer.events import Event

_TOPIC = "events"
_WAIT_SECONDS = 60


def publish(broker: str, events: Iterable[Event]) -> None:
    producer = Producer({"bootstrap.servers": broker})
    for event in events:
        producer.produce(_TOPIC, json.dumps(vars(event)).encode(), partition=0)
    if producer.flush(_WAIT_SECONDS):
        raise TimeoutError("The broker did not take every event.")


def consume(broker: str, count: int) -> list[Event]:
    with closing(Consumer({"bootstrap.servers": broker, "group.id": "indexer"})) as consumer:
        consumer.assign([TopicPartition(_TOPIC, 0, OFFSET_BEGINNING)])
        messages = consumer.consume(count, _WAIT_SECONDS)
    return [Event(**json.loads(message.value())) for message in messages]
