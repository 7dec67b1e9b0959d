package patchwarden;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.project.MavenProject;

/**
 * One run of the compiler. The image keeps what it wrote for the base, under a digest of all that it
 * could have read. So those classes are used only where compiling would give the same.
 */
final class Compilation {
    private final Step step;
    private final boolean main;
    private final Path output;
    private final Path entry;
    private final Map<Path, FileTime> earlier = new HashMap<>();

    Compilation(Step step, List<File> modules) throws Exception {
        this.step = step;
        main = step.execution.getGoal().equals("compile");
        output = Paths.get(step.get("outputDirectory"));
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update((step.execution + "\0" + step.execution.getConfiguration()).getBytes(UTF_8));
        for (Path file : inputs(modules)) {
            // The local repository cannot change.
            byte[] content = file.startsWith(Request.TOOLS) ? new byte[0] : Files.readAllBytes(file);
            digest.update(("\0" + file + "\0" + content.length + "\0").getBytes(UTF_8));
            digest.update(content);
        }
        entry = Request.TOOLS.resolve("classes").resolve(new BigInteger(1, digest.digest()).toString(16));
        for (Path file : outputs()) {
            earlier.put(file, Files.getLastModifiedTime(file));
        }
    }

    /** Stores what the compiler has just written. */
    void keep() throws Exception {
        if (step.get("failOnError").equals("false")) {
            return;
        }
        for (Path file : outputs()) {
            if (!Files.getLastModifiedTime(file).equals(earlier.get(file))) {
                copy(file, entry.resolve(file.getRoot().relativize(file)));
            }
        }
    }

    /** Takes the compiler's place, if the image holds its output for these very inputs. */
    void restore() throws IOException {
        String skip = main ? "skipMain" : "skip";
        if (step.has(skip) && Files.isDirectory(entry)) {
            for (Path file : files(entry, folder -> true)) {
                copy(file, entry.getRoot().resolve(entry.relativize(file)));
            }
            step.set(skip, "true");
        }
    }

    private Set<Path> inputs(List<File> modules) throws Exception {
        MavenProject project = step.project;
        Path home = project.getBasedir().toPath().normalize();
        Path build = Paths.get(project.getBuild().getDirectory()).normalize();
        Set<Path> apart = new HashSet<>();
        modules.forEach(module -> apart.add(module.toPath().normalize()));
        apart.remove(home);
        apart.add(build);
        apart.add(Request.TREE.resolve(".git"));
        if (main) {
            apart.add(home.resolve("src/test"));
        }
        // An annotation processor may read any file of the module, or one such as lombok.config above.
        Set<Path> found = new TreeSet<>(files(home, folder -> !apart.contains(folder)));
        for (Path above = home.getParent(); above.startsWith(Request.TREE); above = above.getParent()) {
            found.addAll(files(above, above::equals));
        }
        for (MavenProject parent = project.getParent(); parent != null; parent = parent.getParent()) {
            if (parent.getFile() != null) {
                found.add(parent.getFile().toPath());
            }
        }
        found.removeIf(file -> file.toString().endsWith(".md"));
        // Resources are copies, which may be stamped with the time.
        outputs().stream().filter(file -> file.toString().matches(".*\\.(class|java)")).forEach(found::add);
        List<String> roots = new ArrayList<>(project.getCompileSourceRoots());
        roots.addAll(main ? new ArrayList<>() : project.getTestCompileSourceRoots());
        for (String root : step.get("compileSourceRoots").replaceAll("^\\[|]$", "").split(",")) {
            roots.add(root.trim());
        }
        for (String root : roots) {
            if (!root.isEmpty()) {
                found.addAll(files(home.resolve(root).normalize(), folder -> !folder.equals(build)));
            }
        }
        for (Artifact artifact : project.getArtifacts()) {
            if (artifact.getFile() != null) {
                found.addAll(files(artifact.getFile().toPath(), folder -> true));
            }
        }
        return found;
    }

    private Set<Path> outputs() throws IOException {
        Path build = Paths.get(step.project.getBuild().getDirectory());
        Set<Path> found = new TreeSet<>(files(build, folder -> !folder.endsWith("maven-status")));
        found.addAll(files(output, folder -> true));
        found.addAll(files(Paths.get(step.project.getBuild().getOutputDirectory()), folder -> true));
        return found;
    }

    private static List<Path> files(Path start, Predicate<Path> enters) throws IOException {
        List<Path> found = new ArrayList<>();
        EnumSet<FileVisitOption> options = EnumSet.of(FileVisitOption.FOLLOW_LINKS);
        Files.walkFileTree(start, options, Integer.MAX_VALUE, new SimpleFileVisitor<Path>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
                return enters.test(folder) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                if (attributes.isRegularFile()) {
                    found.add(file);
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException error) {
                return FileVisitResult.CONTINUE; // It is missing, or a loop of links.
            }
        });
        return found;
    }

    private static void copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.getParent());
        Files.copy(from, to, REPLACE_EXISTING);
    }
}
