fun dive(depth: Int): Int = if (depth == 0) 0 else dive(depth - 1) + 1

fun main() {
    val (mode, size) = readln().split(" ")
    val mib = size.toInt()
    check(mode != "crash")
    if (mode == "library") {
        kotlin.concurrent.thread { dive(100000) }.join()
        kotlin.io.path.createTempFile().toFile().writeText("${kotlin.random.Random.nextInt()} ${dive(500000)}")
    }
    if (mode == "array") IntArray(mib shl 18).fill(1)
    if (mode == "objects") {
        val live = arrayOfNulls<ByteArray>(mib shl 10)
        for (i in 0 until 3 * live.size) live[i % live.size] = ByteArray(1000)
    }
    println("ok")
}
