import asyncio
import threading

from catlib.cancelling import ending_at, stop_if_cancelled
from catlib_dashboard.live import Live, Progress, paced


async def at_rest(live):
    while live.busy:
        await asyncio.sleep(0.001)


def in_a_loop(scenario):
    return asyncio.run(asyncio.wait_for(scenario(Live(lambda: None)), 30))


def test_requests_made_meanwhile_collapse_to_the_newest():
    started, release, shown = threading.Event(), threading.Event(), []

    async def scenario(live):
        live.request(lambda: started.set() or (release.wait() and "first"), shown.append)
        await asyncio.to_thread(started.wait)
        for name in ("second", "third", "last"):
            live.request(lambda name=name: name, shown.append)
        release.set()
        await at_rest(live)

    in_a_loop(scenario)
    assert shown == ["first", "last"]


def test_stopping_closes_endless_work_and_keeps_what_it_showed():
    shown, closed = [], []

    def endless():
        try:
            yield "partial"
            while True:
                yield Progress(0.5)
        finally:
            closed.append(True)

    async def scenario(live):
        live.request(endless, shown.append)
        while live.progress.share is None:
            await asyncio.sleep(0.001)
        live.stop()
        await at_rest(live)

    in_a_loop(scenario)
    assert (shown, closed) == (["partial"], [True])


def test_a_newer_request_can_cut_a_step_short_through_an_inner_job():
    started, shown = threading.Event(), []

    def endless_step():
        with ending_at(threading.Event()):
            while True:
                started.set()
                stop_if_cancelled()
        yield "what the inner job had finished"

    async def scenario(live):
        live.cuts_steps_short = True
        live.request(endless_step, shown.append)
        await asyncio.to_thread(started.wait)
        live.request(lambda: "newer", shown.append)
        await at_rest(live)

    in_a_loop(scenario)
    assert shown == ["newer"]


def test_an_error_is_put_in_words_until_the_next_success():
    live, shown = Live(lambda: None), []
    live.request(lambda: int("many"), shown.append)
    assert "'many'" in live.error
    live.request(lambda: 1, shown.append)
    assert (live.error, shown) == ("", [1])


def test_pacing_always_ends_on_the_last_result():
    assert list(paced(range(100), Progress, first=60)) == [99]
    results = [step for step in paced(range(100), Progress, first=0) if isinstance(step, int)]
    assert (results[0], results[-1]) == (0, 99)
