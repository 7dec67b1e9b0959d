"""Alertmanager's webhook, and the alerts of its API."""

from typing import Any

from patchwarden.issues.formats.item import Item, Weight, described, dig, objects, time_in


def read(document: dict[str, Any]) -> list[Item]:
    alerts = objects(document.get("alerts") or document)
    return [_item(alert) for alert in alerts if isinstance(alert.get("labels"), dict)]


def _item(alert: dict[str, Any]) -> Item:
    status = dig(alert, "status", "state") or alert.get("status")
    fields = {"status": status, "since": alert.get("startsAt"), **alert["labels"]}
    for annotations in objects(alert.get("annotations")):
        fields |= annotations
    weight = Weight.CONTEXT if status == "resolved" else Weight.ALARM
    return Item("alert", described(fields), weight, time_in(alert.get("startsAt")))
