from warnd.service.standby.timing import DoubtTimer


def minutes_until_takeover(doubts, elapsed_s=30):
    timer = DoubtTimer()
    for call, in_doubt in enumerate(doubts):
        timer = timer.advanced(in_doubt, elapsed_s, 600)
        if timer.has_run_out:
            return call / 2
    return None


def test_a_primary_that_answers_once_in_five_minutes_puts_the_takeover_off_by_two():
    assert minutes_until_takeover([True] * 60) == 10
    # Each answer costs its own half minute, and takes back another.
    assert minutes_until_takeover(([True] * 9 + [False]) * 6) == 12


def test_a_call_that_fails_now_and_then_brings_no_takeover():
    assert minutes_until_takeover([True, False, False] * 1_000) is None


def test_a_clock_that_runs_backwards_does_not_put_it_off():
    assert minutes_until_takeover([True] * 60, elapsed_s=-3_600) == 10


def test_a_jump_of_the_clock_is_no_lasting_calm():
    timer = DoubtTimer(True, 600, 0, True).advanced(False, 30, 600)
    assert timer.advanced(False, 86_400, 600).has_run_out


def test_a_primary_that_keeps_failing_again_is_soon_not_handed_back_to():
    timer, hand_backs = DoubtTimer(), 0
    for in_doubt in [True] * 21 + ([False] * 6 + [True] * 8) * 50:
        timer, earlier = timer.advanced(in_doubt, 30, 600), timer
        hand_backs += earlier.has_run_out > timer.has_run_out
    assert hand_backs == 1
