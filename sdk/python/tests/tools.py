"""What the tests of the three frameworks share."""

from provider import Turn

PARALLEL = Turn(calls=[("get_weather", {"city": "Paris"}), ("get_weather", {"city": "Oslo"})])


def get_weather(city: str) -> str:
    """Gets the weather in a city."""
    if city == "Atlantis":
        raise OSError("the weather service is down")
    return f"Sunny in {city}"


def refund(order: str) -> str:
    """Refunds an order."""
    return f"Refunded {order}"
