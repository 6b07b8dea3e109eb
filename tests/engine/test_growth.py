"""State keeps its values as the network grows, and is seldom copied."""

import numpy as np

from daemon.growth import grown

BLANK = np.array([(7, -1.0)], [("number", "i8"), ("mm", "f8")])


def test_records_keep_their_values_and_new_ones_are_blank():
    records, moves = BLANK[:0], 0
    for count in range(1, 5000):
        before, records = records, grown(records, count, BLANK)
        moves += not np.shares_memory(before, records)
        assert records[-1] == BLANK[0]
        records["number"][-1] = count
    assert records["number"].tolist() == [*range(1, 5000)]
    assert BLANK.tolist() == [(7, -1.0)]
    assert moves <= 5


def test_growing_a_part_leaves_the_whole_alone():
    whole = grown(BLANK[:0], 5, BLANK)
    whole["mm"] = 3
    assert grown(whole[:2], 4, BLANK)["mm"].tolist() == [3, 3, -1, -1]
    assert whole["mm"].tolist() == [3] * 5
