"""An agent that cancels a booking. The import traces its model calls, and the helpers add the tool and a check."""

import json
import os
from typing import Any

from openai import OpenAI

import runlight
import runlight.auto

bookings = {"B-204": "confirmed", "B-311": "confirmed"}

CANCEL_BOOKING: Any = {
    "type": "function",
    "name": "cancel_booking",
    "description": "Cancels a booking",
    "parameters": {"type": "object", "properties": {"reference": {"type": "string"}}, "required": ["reference"]},
}


@runlight.tool(effect="write")
def cancel_booking(reference: str) -> str:
    if reference not in bookings:
        return f"There is no booking {reference}"
    bookings[reference] = "cancelled"
    return f"{reference} is cancelled"


def answer(question: str) -> str:
    client = OpenAI()
    items: list[Any] = [{"role": "user", "content": question}]
    while True:
        reply = client.responses.create(model=os.getenv("MODEL", "gpt-4o-mini"), input=items, tools=[CANCEL_BOOKING])
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += reply.output
        for call in calls:
            result = cancel_booking(**json.loads(call.arguments))
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})


with runlight.run("bookings", limits=runlight.Limits(steps=5), enforce=True):
    before = dict(bookings)
    print(answer("Please cancel my booking B-204."))
    runlight.verify(
        "only that booking is cancelled", before=before, after=bookings, expected=before | {"B-204": "cancelled"}
    )
