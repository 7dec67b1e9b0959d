package patchwarden;

import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** What one run is to do, as command.py wrote it. Like the whole driver, it needs only Java 8. */
public final class Request {
    public static final Path TREE = Paths.get("/repo");
    public static final Path TOOLS = Paths.get("/opt/patchwarden/jvm");
    public static final Path EXCHANGE = Paths.get("/run/patchwarden");

    /** With no class, all tests of the module at the path. With no method, all of the class. */
    public static final class Wanted {
        public final Path path;
        public final String type;
        public final String method;

        Wanted(String[] fields) {
            path = Paths.get(fields[0]);
            type = fields[1];
            method = fields[2];
        }
    }

    /** The image is being prepared: only canaries run, so that the build fetches what tests need. */
    public final boolean preparing;
    /** Preparation goes on although the base does not compile. */
    public final boolean lenient;
    /** The canaries' nonces, which are empty if there are to be none. */
    public final String passing;
    public final String failing;
    private final List<Wanted> wanted = new ArrayList<>();

    public Request() throws IOException {
        List<String> lines = Files.readAllLines(EXCHANGE.resolve("request"));
        String[] head = fields(lines.get(0));
        preparing = !head[0].equals("test");
        lenient = head[0].equals("lenient");
        passing = head[1];
        failing = head[2];
        for (String line : lines.subList(1, lines.size())) {
            wanted.add(new Wanted(fields(line)));
        }
    }

    /** Returns null if all of a module's tests are to run, and otherwise those that are. */
    public List<Wanted> of(File module, Collection<File> modules) {
        List<Wanted> found = new ArrayList<>();
        for (Wanted each : wanted) {
            File owner = modules.stream()
                    .filter(folder -> each.path.startsWith(folder.toPath().normalize()))
                    .max(Comparator.comparingInt(folder -> folder.toPath().normalize().getNameCount()))
                    .orElse(null);
            if (module.equals(owner)) {
                if (each.type.isEmpty()) {
                    return null;
                }
                found.add(each);
            }
        }
        return wanted.isEmpty() && !preparing ? null : found;
    }

    /** Says whether any of a module's tests are to run. */
    public boolean covers(File module, Collection<File> modules) {
        List<Wanted> found = of(module, modules);
        return preparing || found == null || !found.isEmpty();
    }

    private static String[] fields(String line) throws IOException {
        String[] fields = line.split("\t", -1);
        for (int i = 0; i < fields.length; i++) {
            fields[i] = URLDecoder.decode(fields[i], "UTF-8");
        }
        return fields;
    }
}
