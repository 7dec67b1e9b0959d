package patchwarden;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The canaries of one run of one module's tests: a renamed copy of the class CanaryTemplate.
 *
 * <p>Whether a build runs such a class depends on its engines, tags and modules. So preparation
 * tries it, and later runs plant canaries only where that worked.
 */
public final class Canary {
    /** The planted class, or null if there is none. */
    public final String type;

    private final Request request;
    private final Path proof;
    private final Path file;
    private final Set<String> seen = new HashSet<>();

    /** A module may run its tests in several steps, each with settings of its own. */
    public Canary(Request request, File module, String step, File classes) throws IOException {
        this.request = request;
        String key = UUID.nameUUIDFromBytes((module + "\n" + step).getBytes(UTF_8)).toString();
        proof = Request.TOOLS.resolve("canaries").resolve(key);
        if (request.failing.isEmpty() || !(request.preparing || Files.exists(proof))) {
            type = null;
            file = null;
            return;
        }
        String name = neighbourhood(classes.toPath()) + "C" + request.failing.substring(6) + "Test";
        String code = new String(Files.readAllBytes(Request.TOOLS.resolve("canary")), ISO_8859_1);
        code = code.replace(constant("CanaryTemplate"), constant(name))
                .replace(constant("testPassing"), constant("test" + request.passing))
                .replace(constant("testFailing"), constant("test" + request.failing));
        type = name.replace('/', '.');
        file = classes.toPath().resolve(name + ".class");
        Files.createDirectories(file.getParent());
        Files.write(file, code.getBytes(ISO_8859_1));
        if (!request.preparing) {
            Report.add("canaries", module);
        }
    }

    public synchronized void saw(String test, String status) {
        seen.add(test.replace("()", "") + " " + status);
    }

    public synchronized void remove() throws IOException {
        if (file != null) {
            Files.deleteIfExists(file);
        }
        if (request.preparing
                && seen.contains("test" + request.passing + " passed")
                && seen.contains("test" + request.failing + " failed")) {
            Files.createDirectories(proof);
        }
    }

    /** Returns the folder of some test class. A named module opens only such packages to a runner. */
    private static String neighbourhood(Path classes) throws IOException {
        Files.createDirectories(classes);
        try (Stream<Path> files = Files.walk(classes)) {
            return files.map(each -> classes.relativize(each).toString())
                    .filter(path -> path.matches("([\\w$]+/)+\\w*Test\\w*\\.class"))
                    .sorted()
                    .findFirst()
                    .map(path -> path.substring(0, path.lastIndexOf('/') + 1))
                    .orElse("");
        }
    }

    /** Returns a name as a class file holds it, with a character for each byte. */
    private static String constant(String name) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(name);
        return new String(bytes.toByteArray(), ISO_8859_1);
    }
}
