"""A predicate's arguments, read off a dependency parse with spaCy's English labels.

Relations are deep ones: the subject of a passive is an `obj`, and *by the rebels* a `subj`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eventscout.data.tokens import Range
from eventscout.projection.parser import Node

_DEEP = {
    "nsubj": "subj",
    "csubj": "subj",
    "agent": "subj",
    "nsubjpass": "obj",
    "csubjpass": "obj",
    "dobj": "obj",
    "attr": "obj",
    "poss": "subj",
}
_OF_NOUNS = {"mod_by": "subj", "mod_of": "obj"}
_NO_ARGUMENT = {"aux", "auxpass", "neg", "punct", "cc", "conj", "mark", "det", "preconj", "expl"}
_CLAUSES = ("xcomp", "advcl", "conj", "pcomp", "acomp", "prep", "oprd")
_MODIFIERS = ("acl", "relcl", "amod")
_AFTERTHOUGHTS = ("relcl", "acl", "appos", "prep", "advcl")
_PUNCTUATION = {",", ".", ":", "HYPH", "_SP", "NFP"}


class Dependent(NamedTuple):
    relation: str
    """With its preposition, as in `mod_in`."""
    head: Range
    extents: tuple[Range, Range, Range, Range]
    """The spans that annotators may give it: the whole phrase; that without its preposition;
    that without what trails its head; and the head alone."""


class Tree:
    def __init__(self, text: str, nodes: Sequence[Node], offset: int) -> None:
        """`nodes` parse the part of `text` that starts at `offset`."""
        self.text = text
        self.nodes = [n._replace(start=n.start + offset, end=n.end + offset) for n in nodes]
        self.children: list[list[int]] = [[] for _ in nodes]
        for index, node in enumerate(nodes):
            if node.head != index:
                self.children[node.head].append(index)

    def dependents(self, start: int, end: int) -> list[Dependent]:
        """The arguments of the trigger at this span, in the order of the text."""
        own = self._words(start, end)
        if not own:
            return []
        predicate = own[0]
        found = [
            (self._relation(predicate, child), child)
            for parent in own
            for child in self.children[parent]
            if child not in own and self.nodes[child].relation not in _NO_ARGUMENT
        ]
        found = self._with_shared(predicate, found)
        return sorted(
            (self._dependent(relation, node, predicate) for relation, node in found),
            key=lambda dependent: dependent.head,
        )

    def is_nominal(self, start: int, end: int) -> bool:
        return any(map(self._is_noun, self._words(start, end)[:1]))

    def _words(self, start: int, end: int) -> list[int]:
        """Those of a span, its head first."""
        own = [i for i, node in enumerate(self.nodes) if node.start < end and start < node.end]
        return sorted(own, key=lambda index: len(list(self._ancestors(index))))

    def _relation(self, predicate: int, child: int) -> str:
        relation = self.nodes[child].relation
        if relation == "prep" or (relation == "dative" and self._child(child, "pobj") is not None):
            name = f"mod_{self._word(child)}"
            return _OF_NOUNS.get(name, name) if self._is_noun(predicate) else name
        if relation == "advcl":
            mark = self._child(child, "mark", "aux")
            return "advcl" if mark is None else f"advcl_{self._word(mark)}"
        if relation in ("advmod", "prt"):
            return "manner" if self._word(child).endswith("ly") else f"adv_{self._word(child)}"
        return _DEEP.get(relation, relation)

    def _with_shared(self, predicate: int, found: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """Add the arguments that the parse hangs on another word."""
        node = self.nodes[predicate]
        if node.relation in _MODIFIERS:
            return self._with_antecedent(predicate, found)
        if self._child(predicate, "nsubj", "nsubjpass", "csubj", "poss") is None:
            subject = self._controller(predicate)
            relation = "obj" if self._is_passive(predicate) else "subj"
            if subject is not None and relation not in dict(found):
                found = [*found, (relation, subject)]
        # In "cooked and ate the fish", the object follows the last verb.
        partner = self._child(predicate, "conj")
        if partner == predicate + 2 and "obj" not in dict(found):
            shared = self._child(partner, "dobj")
            found = found if shared is None else [*found, ("obj", shared)]
        return found

    def _with_antecedent(self, verb: int, found: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """In *the men who fled* and *the fleeing men*, the noun is an argument."""
        noun = self.nodes[verb].head
        pronoun = next((p for p in found if self.nodes[p[1]].tag in ("WP", "WDT")), None)
        if pronoun:
            return [(pronoun[0], noun), *(pair for pair in found if pair != pronoun)]
        is_object = self._is_passive(verb) or self._child(verb, "nsubj") is not None
        relation = "obj" if is_object else "subj"
        return found if relation in dict(found) else [*found, (relation, noun)]

    def _controller(self, index: int) -> int | None:
        """The understood subject: under control, coordination, or a verb such as *launch*."""
        node = self.nodes[index]
        supported = self._is_noun(index) and node.relation == "dobj"
        gerund = node.relation == "pobj" and node.tag == "VBG"
        if node.relation in _MODIFIERS and self._child(index, "nsubj") is None:
            return node.head
        if node.relation not in _CLAUSES and not supported and not gerund:
            return None
        wanted = [("dobj",)] * (node.relation == "xcomp") + [("nsubj", "nsubjpass")]
        for relations in wanted:
            if (found := self._child(node.head, *relations)) is not None:
                is_pronoun = self.nodes[found].tag in ("WP", "WDT")
                governor = self.nodes[node.head]
                return governor.head if is_pronoun and governor.relation == "relcl" else found
        return self._controller(node.head)

    def _is_passive(self, verb: int) -> bool:
        node = self.nodes[verb]
        if self._child(verb, "auxpass", "agent") is not None:
            return True
        if node.tag != "VBN" or self._child(verb, "aux", "dobj") is not None:
            return False
        return node.relation != "conj" or self._is_passive(node.head)

    def _dependent(self, relation: str, top: int, predicate: int) -> Dependent:
        inner = self._child(top, "pobj", "pcomp")
        head = top if inner is None else inner
        extents = (
            self._extent(top, predicate),
            self._extent(head, predicate),
            self._extent(head, predicate, _AFTERTHOUGHTS),
            self.nodes[head][:2],
        )
        return Dependent(relation, self.nodes[head][:2], extents)

    def _extent(self, top: int, predicate: int, without: Sequence[str] = ()) -> Range:
        """The word's subtree, on its own side of the predicate."""
        barred, words, waiting = {predicate, *self._ancestors(predicate)}, [], [top]
        while waiting:
            words.append(waiting.pop())
            waiting += (
                child
                for child in self.children[words[-1]]
                if child not in barred
                and (child < predicate) == (top < predicate)
                and not (words[-1] == top and self.nodes[child].relation in without)
            )
        kept = [word for word in words if self.nodes[word].tag not in _PUNCTUATION] or words
        return self.nodes[min(kept)].start, self.nodes[max(kept)].end

    def _ancestors(self, index: int) -> Iterator[int]:
        while self.nodes[index].head != index:
            index = self.nodes[index].head
            yield index

    def _child(self, index: int, *relations: str) -> int | None:
        return next((c for c in self.children[index] if self.nodes[c].relation in relations), None)

    def _is_noun(self, index: int) -> bool:
        return self.nodes[index].tag.startswith("NN")

    def _word(self, index: int) -> str:
        return self.text[self.nodes[index].start : self.nodes[index].end].lower()
