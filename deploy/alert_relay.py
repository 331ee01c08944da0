"""Posts notepulse's alerts to a web hook, such as that of a paging system. See docs/alerts.md.

An offset is committed only after the hook has answered for its alert, so one can arrive twice but is not lost.
"""

import argparse
import http.client
import json
import logging
import time
import urllib.error
import urllib.request
from datetime import datetime
from typing import Any

from confluent_kafka import Consumer, KafkaException

# The sentences stay behind: a pager is seldom a place for them, and the note is in the chart.
FIELDS = ["alert_id", "state", "reason", "kind", "priority", "patient_id", "note_id", "time", "location", "attending"]
RETRY_SECONDS = 2
# The hook refuses this one alert, so trying again would only hold up all that follow.
BAD_ALERT = {400, 409, 413, 422}


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would drop the alert and report success."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


def post(url: str, alert: dict[str, Any]) -> bool:
    """Tries until the hook takes the alert or refuses it for good, and says which."""
    is_page = alert["priority"] == "urgent" and not alert["backfill"]
    body = {field: alert[field] for field in FIELDS} | {"route": "page" if is_page else "worklist"}
    headers = {"Content-Type": "application/json", "Idempotency-Key": alert["event_id"]}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    while True:
        try:
            urllib.request.build_opener(NoRedirects).open(request, timeout=10).close()
            return True
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code in BAD_ALERT:
                return False
            logging.warning("the hook did not take alert %s, trying again: %s", alert["alert_id"], error)
            time.sleep(RETRY_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brokers", required=True)
    parser.add_argument("--url", required=True)
    parser.add_argument("--topic", default="notepulse.alerts")
    parser.add_argument("--since", type=datetime.fromisoformat, help="passes over alerts raised before this time")
    parser.add_argument("--refused", default="refused-alerts.txt", help="lists the alerts that the hook refused")
    arguments = parser.parse_args()
    consumer = Consumer(
        {
            "bootstrap.servers": arguments.brokers,
            "group.id": f"{arguments.topic}.relay",
            "isolation.level": "read_committed",
            # With "latest", a restart would skip the alerts of any partition that has no commit yet.
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "session.timeout.ms": 10_000,
            "max.poll.interval.ms": 86_400_000,
        }
    )
    consumer.subscribe([arguments.topic])
    while True:
        message = consumer.poll(1)
        if message is None:
            continue
        if message.error():
            raise KafkaException(message.error())
        alert = json.loads(message.value())
        is_wanted = not arguments.since or message.timestamp()[1] / 1000 >= arguments.since.timestamp()
        if is_wanted and not post(arguments.url, alert):
            logging.error("the hook refused alert %s, and NOBODY HAS BEEN TOLD OF IT", alert["alert_id"])
            with open(arguments.refused, "a") as refused:
                print(alert["alert_id"], message.partition(), message.offset(), file=refused)
        consumer.commit(message, asynchronous=False)


if __name__ == "__main__":
    main()
