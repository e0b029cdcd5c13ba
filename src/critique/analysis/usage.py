"""Tokens, money and time."""

from collections import defaultdict
from datetime import datetime
from math import ceil, fsum
from statistics import median

from critique.analysis.summary import Latency, Usage
from critique.records import Participant, Reply


def usage(who: Participant, replies: list[Reply], answers: list[Reply], when: datetime) -> Usage:
    """`answers` are the replies that could be used. The others take no part in latency, but are paid for."""
    billed = _billed(replies)
    unmetered = 0 if who.baseline else sum(map(_unmetered, billed))
    known = who.baseline or (bool(billed) and not unmetered)
    seconds = sorted(reply.seconds for reply in answers if reply.seconds)  # 0 is a time that was not recorded
    return Usage(
        calls=len(replies),
        models=sorted({reply.model for reply in replies if reply.model}),
        tokens_in=sum(reply.tokens_in or 0 for reply in billed) if known else None,
        tokens_out=sum(reply.tokens_out or 0 for reply in billed) if known else None,
        unmetered=unmetered,
        cost=cost(who, replies, when),
        latency=Latency(median=median(seconds), p95=seconds[ceil(0.95 * len(seconds)) - 1])
        if seconds
        else None,
    )


def cost(who: Participant, replies: list[Reply], when: datetime) -> float | None:
    """In US dollars, at the list prices of that time. None unless every call's cost is known."""
    if who.baseline:
        return 0.0
    billed = _billed(replies)
    if not billed or any(map(_unmetered, billed)):
        return None
    by_model = defaultdict(list)
    for reply in billed:
        by_model[reply.model or who.model].append((reply.tokens_in or 0, reply.tokens_out or 0))
    costs = [_price(model, calls, when) if model else None for model, calls in by_model.items()]
    return None if None in costs else fsum(filter(None, costs))


def _billed(replies: list[Reply]) -> list[Reply]:
    """All but the calls that the provider turned away."""
    return [reply for reply in replies if reply.tokens_in or reply.failure not in ("error", "rejected")]


def _unmetered(reply: Reply) -> bool:
    """No prompt is empty, so a server that counts 0 tokens in one is not counting."""
    return (reply.tokens_in or 0) <= 0 or reply.tokens_out is None or reply.tokens_out < 0


def _price(model: str, calls: list[tuple[int, int]], when: datetime) -> float | None:
    """Of calls with these tokens in and out. The prices ship with genai-prices; none is fetched."""
    import genai_prices
    from genai_prices.types import TieredPrices

    try:
        found = genai_prices.calc_price(genai_prices.Usage(), model, genai_request_timestamp=when)
    except LookupError:
        return None
    listed = found.model_price
    prices = listed.input_mtok, listed.output_mtok
    if None in prices:
        return None
    # A long prompt can put its whole call in a dearer tier, and within a tier every token costs the same.
    # So one call of each tier is priced: pricing each would take ten seconds for 100,000.
    starts = {tier.start for price in prices if isinstance(price, TieredPrices) for tier in price.tiers}
    tiers = defaultdict(list)
    for call in calls:
        tiers[sum(call[0] > start for start in starts)].append(call)
    parts = []
    for tier in tiers.values():
        prompt = min(tier)[0]
        one = listed.calc_price(genai_prices.Usage(input_tokens=prompt, output_tokens=1))
        tokens_in, tokens_out = map(sum, zip(*tier, strict=True))
        per_call = one["total_price"] - one["input_price"] - one["output_price"]
        parts.append(
            one["input_price"] * tokens_in / prompt + one["output_price"] * tokens_out + per_call * len(tier)
        )
    return float(sum(parts))
