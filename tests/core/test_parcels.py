import random

from dome_bus.wire.delivery import Outbox, Receipts
from dome_bus.wire.rows import RowWriter


def test_parcels_arrive_once_and_in_order_over_a_link_that_loses_a_third():
    dice, wire, received, receipts = random.Random(1), [], [], Receipts()
    outbox = Outbox(lambda *parcel: wire.append(parcel), capacity=1000)
    for number in range(300):
        outbox.post({"n": number})
    while outbox:
        while wire:
            number, oldest, contents = wire.pop(0)
            if dice.random() > 1 / 3:
                received += [contents["n"]] * receipts.is_next(number, oldest)
                if dice.random() > 1 / 3:
                    outbox.acknowledge(receipts.newest)
        outbox.resend_if_stalled()
    assert received == list(range(300))


def test_a_full_outbox_gives_up_its_oldest():
    wire, receipts = [], Receipts()
    outbox = Outbox(lambda *parcel: wire.append(parcel), capacity=3)
    for number in range(10):
        outbox.post({"n": number})
    wire.clear()
    outbox.resend()
    assert [contents["n"] for *head, contents in wire if receipts.is_next(*head)] == [7, 8, 9]


def test_rows_are_full_at_64_kilobytes_with_their_lists():
    rows = RowWriter(["step"], ["weights"])
    while not rows.is_full:
        rows.add([0], [[0.5] * 126])
    taken = rows.take()
    assert len(taken["values"]) + len(taken["lists"]["weights"]) == 65_536
    assert not rows.is_full
