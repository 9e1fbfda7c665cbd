"""Usage: two_modules.py MODULE MODULE. Loads both as Python loads extension modules, with RTLD_LOCAL."""
import ctypes
import sys

owner, reader = (ctypes.CDLL(path) for path in sys.argv[1:])
owner.allocate_filled.restype = ctypes.POINTER(ctypes.c_int)
result = ctypes.c_int()
reader.enqueue_delayed_read(owner.allocate_filled(1), ctypes.byref(result))
owner.free_buffer()
owner.allocate_filled(2)
reader.finish_work()
assert result.value == 1, f"the second module read {result.value} instead of 1"
