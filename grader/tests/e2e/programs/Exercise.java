import java.nio.file.Files;
import java.util.*;

public class Exercise {
    static int dive(int depth) {
        return depth == 0 ? 0 : dive(depth - 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        Scanner input = new Scanner(System.in);
        String mode = input.next();
        int mib = input.nextInt();
        if (mode.equals("crash")) throw new IllegalStateException();
        if (mode.equals("library")) {
            Thread thread = new Thread(null, () -> dive(100000), "deep", 1 << 26);
            thread.start();
            thread.join();
            String text = String.format("%s %s %d", UUID.randomUUID(), java.time.LocalDate.now(), dive(500000));
            Files.write(Files.createTempFile("notes", ""), text.getBytes());
            java.util.stream.IntStream.range(0, 1000).parallel().sum();
        }
        if (mode.equals("array")) Arrays.fill(new int[mib << 18], 1);
        if (mode.equals("objects")) {
            byte[][] live = new byte[mib << 10][];
            for (int i = 0; i < 3 * live.length; i++) live[i % live.length] = new byte[1000];
        }
        System.out.println("ok");
    }
}
