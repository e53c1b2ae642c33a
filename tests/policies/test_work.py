import gc
import threading
import weakref

from rohil_policies.work import threads


def test_garbage_is_freed_by_its_own_thread_before_a_pool_starts():
    def garbage():
        pass

    freed_by, garbage.cycle = [], garbage
    weakref.finalize(garbage, lambda: freed_by.append(threading.current_thread()))
    garbage = None
    with threads() as pool:
        pool.submit(gc.collect).result()
    assert freed_by == [threading.current_thread()]
