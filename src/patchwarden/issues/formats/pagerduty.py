"""PagerDuty incidents, from a webhook or the API, and events of the Events API.

Fields are taken by name, so assignees and routing keys never come along.
"""

from typing import Any

from patchwarden.issues.formats.item import Item, Weight, described, dig, objects, time_in


def read(document: dict[str, Any]) -> list[Item]:
    if dig(document, "payload", "summary"):
        return [_event(document["payload"])]
    incidents = [
        *objects(document.get("incident") or document.get("incidents")),
        *objects([message.get("incident") for message in objects(document.get("messages"))]),
    ]
    if dig(document, "event", "event_type"):
        incidents += objects(document["event"].get("data"))
    if document.get("type") == "incident":
        incidents.append(document)
    return [
        _incident(incident, dig(document, "event", "occurred_at"))
        for incident in incidents
        if incident.get("title") or incident.get("summary")
    ]


def _event(payload: dict[str, Any]) -> Item:
    names = ("summary", "severity", "source", "component", "group", "class", "custom_details")
    text = described({name: payload.get(name) for name in names})
    return Item("alert", text, Weight.ALARM, time_in(payload.get("timestamp")))


def _incident(incident: dict[str, Any], reported: object) -> Item:
    title = incident.get("title") or incident.get("summary")
    description = incident.get("description")
    fields = {
        "title": title,
        "status": incident.get("status"),
        "urgency": incident.get("urgency"),
        "priority": dig(incident, "priority", "summary"),
        "service": dig(incident, "service", "summary") or dig(incident, "service", "name"),
        "description": None if description == title else description,
        "details": dig(incident, "body", "details"),
    }
    weight = Weight.CONTEXT if incident.get("status") == "resolved" else Weight.ALARM
    return Item("alert", described(fields), weight, time_in(incident.get("created_at") or reported))
