"""How two ranks of a DynamicBuffer connect, through a store and with no third rank.

First they swap cards. Each then zeroes its counters for the other, and maps its memory if they share a group.
Then they swap whether that worked, which also proves that the other's counters are zero.
"""

import json
import uuid
from dataclasses import asdict, dataclass, replace
from typing import Any

from wheelhouse_ep import _native


@dataclass(frozen=True)
class _Note:
    """One rank's latest word to another. The store may still have that of a process that has died, so a
    note counts only once it names the reader's own attempt."""

    attempt: str
    card: str
    heard: str = ""
    answer: str | None = None
    refusal: str | None = None


class Handshake:
    def __init__(self, runtime: "_native.Operations", store: Any, rank: int, peer: int) -> None:
        self._runtime, self._store, self._peer = runtime, store, peer
        self._our_key, self._their_key = f"wheelhouse-ep/{rank}/{peer}", f"wheelhouse-ep/{peer}/{rank}"
        self._post(_Note(uuid.uuid4().hex, runtime.card().hex()))

    def advance(self) -> bool:
        """Whether the peer is now connected. It never waits. A ValueError says why it cannot be."""
        if not self._store.check([self._their_key]):
            return False
        theirs = _Note(**json.loads(self._store.get(self._their_key)))
        if theirs.attempt != self._ours.heard:
            self._post(replace(self._ours, heard=theirs.attempt, answer=None))
        if theirs.heard != self._ours.attempt:
            return False
        if theirs.refusal is not None:
            raise ValueError(f"rank {self._peer} says: {theirs.refusal}")
        if self._ours.answer is None:
            self._post(
                replace(self._ours, answer=self._runtime.admit(self._peer, bytes.fromhex(theirs.card)))
            )
        if theirs.answer is None:
            return False
        self._runtime.connect(self._peer, theirs.answer)
        return True

    def refuse(self, reason: str) -> None:
        """Keeps the peer from waiting, or from counting on this rank."""
        self._post(replace(self._ours, refusal=reason))

    def _post(self, note: _Note) -> None:
        self._ours = note
        self._store.set(self._our_key, json.dumps(asdict(note)))
