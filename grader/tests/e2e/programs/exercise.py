import sys

mode, size = input().split()
mib = int(size)
if mode == "crash":
    raise ValueError
if mode == "library":
    import asyncio, decimal, hashlib, mmap, os, random, resource, shutil, tempfile, threading, time, uuid

    def dive(depth):
        return depth and dive(depth - 1) + 1

    resource.setrlimit(resource.RLIMIT_STACK, (1 << 26, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    sys.setrecursionlimit(10**6)
    threading.stack_size(1 << 27)
    thread = threading.Thread(target=dive, args=[50000])
    thread.start()
    thread.join()
    asyncio.run(asyncio.sleep(0))
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file, tempfile.TemporaryFile():
        shutil.copy2(file.name, folder)
    mmap.mmap(-1, 4096).write(os.urandom(8) + hashlib.sha256(uuid.uuid4().bytes).digest())
    assert decimal.Decimal(random.random()) < time.time() and os.cpu_count()
if mode == "array":
    array = [1] * (mib << 17)
if mode == "objects":
    live = [None] * (mib << 10)
    for i in range(3 * len(live)):
        live[i % len(live)] = [i] * 116
print("ok")
