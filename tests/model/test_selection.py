from eventscout.selection import select

TEXTS = [f"{word} {word}s {word}ed" for word in "abcdefghijklmnopqrstuvw"]


def test_a_doubt_once_covered_gives_way_to_others():
    doubts = [{"fire": 0.5}, {"fire": 0.5}, {"flood": 0.4}]
    assert select(TEXTS[:3], doubts, 3) == [0, 2, 1]


def test_one_of_a_hundred_near_copies_comes_up():
    copies = [f"Troops fired at the crowd near the old bridge on day {n}." for n in range(100)]
    doubts = [{"fire": 0.9, str(n): 0.9} for n in range(100)] + [{}] * len(TEXTS)
    assert sum(index < 100 for index in select(copies + TEXTS, doubts, 10)) == 1
    assert min(select(copies + TEXTS, doubts, 10, done=copies[:1])) >= 100


def test_texts_where_the_model_sees_nothing_still_come_up():
    texts = [f"{n} a{n} b{n}" for n in range(400)]
    doubts = [{str(n): 0.5} if n < 100 else {} for n in range(400)]
    assert 3 <= sum(index >= 100 for index in select(texts, doubts, 100)) <= 10


def test_copies_come_last_and_nothing_twice():
    assert sorted(select(["a b", "a b", "c d"], [{}] * 3, 9)[:2])[1] == 2
    assert sorted(select(["a b", "a b", "c d"], [{}] * 3, 9)) == [0, 1, 2]
