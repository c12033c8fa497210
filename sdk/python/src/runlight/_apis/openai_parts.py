"""What OpenAI's chat, Responses and embeddings APIs have in common."""

from typing import Any

from .api import Reply, total
from .messages import Json, blob, child, first, media, text, text_parts


def parts_of(content: Any) -> list[Json]:
    return [_part_of(part) for part in content] if isinstance(content, list) else text_parts(content)


def _part_of(part: Json) -> Json:
    if part.get("text") is not None:
        return text(part["text"])
    if part.get("refusal") is not None:
        return text(part["refusal"], "refusal")
    if image := part.get("image_url"):
        return media("image", image if isinstance(image, str) else image.get("url"))
    if audio := part.get("input_audio"):
        return blob("audio", f"audio/{audio.get('format')}", audio.get("data"))
    kind = str(part.get("type"))
    modality = "image" if kind == "computer_screenshot" else kind.removeprefix("input_")
    url = part.get("audio_url") or part.get("file_url")
    return media(modality, url) if isinstance(url, str) else blob(modality)


def read_usage(reply: Reply, usage: Json | None) -> None:
    if not usage:
        return
    sent = child(usage, "prompt_tokens_details") or child(usage, "input_tokens_details")
    made = child(usage, "completion_tokens_details") or child(usage, "output_tokens_details")
    input_tokens = first(usage.get("prompt_tokens"), usage.get("input_tokens"))
    output = first(usage.get("completion_tokens"), usage.get("output_tokens"))
    reasoning = made.get("reasoning_tokens")
    # Some compatible servers leave reasoning out of the output count, which their total gives away.
    is_apart = reasoning and input_tokens and usage.get("total_tokens") == total(input_tokens, output, reasoning)
    reply.usage = {
        "input": input_tokens,
        # The second name is DeepSeek's for reads, and LiteLLM's for writes.
        "cache_read": first(sent.get("cached_tokens"), usage.get("prompt_cache_hit_tokens")),
        "cache_write": first(sent.get("cache_write_tokens"), usage.get("cache_creation_input_tokens")),
        "output": total(output, reasoning) if is_apart else output,
        "reasoning": reasoning,
        **{f"{kind}_input": sent.get(f"{kind}_tokens") or None for kind in ("audio", "image", "video")},
        **{f"{kind}_output": made.get(f"{kind}_tokens") or None for kind in ("audio", "image")},
    }
    reply.billed_usd = bill_of(usage)


def bill_of(usage: Json) -> Any:
    """OpenRouter gives a number, Perplexity an object, and xAI ticks, of which a dollar has ten billion."""
    cost, ticks = usage.get("cost"), usage.get("cost_in_usd_ticks")
    if not isinstance(cost, int | float):
        return first(child(usage, "cost").get("total_cost"), ticks / 1e10 if isinstance(ticks, int | float) else None)
    # With the user's own provider key, OpenRouter's `cost` is only its fee.
    return total(child(usage, "cost_details").get("upstream_inference_cost"), cost) if usage.get("is_byok") else cost
