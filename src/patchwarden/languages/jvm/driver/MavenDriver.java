package patchwarden;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.inject.Named;
import javax.inject.Singleton;
import org.apache.maven.eventspy.AbstractEventSpy;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/**
 * An extension that steers the project's own build. A property on the command line could not: what
 * a POM configures wins over it.
 */
@Named
@Singleton
public final class MavenDriver extends AbstractEventSpy {
    /** Plugins that judge, format, measure or publish code. No test needs them. */
    private static final Pattern IDLE = Pattern.compile("(.*-)?(checkstyle|pmd|spotbugs|findbugs"
            + "|spotless|license|rat|enforcer|jacoco|cobertura|animal-sniffer|forbiddenapis|formatter"
            + "|fmt|javaformat|java-format|code-format|googleformatter|impsort|sortpom|tidy|modernizer"
            + "|japicmp|revapi|clirr|dependency-check|ossindex|duplicate-finder|javadoc|ktlint|detekt"
            + "|scalastyle|prettier|editorconfig|git-build-hook|githook|cyclonedx|spdx|toolchains"
            + "|frontend|versions)(-maven)?(-plugin)?");

    private final Map<MavenProject, SurefireRun> running = new ConcurrentHashMap<>();
    private final Map<MavenProject, Compilation> compiling = new ConcurrentHashMap<>();
    private Request request;
    private List<File> folders;

    @Override
    public void onEvent(Object event) {
        try {
            if (event instanceof ExecutionEvent) {
                handle((ExecutionEvent) event);
            }
        } catch (Exception | LinkageError error) {
            // Maven would only warn, and go on.
            error.printStackTrace();
            Report.add("crash", Request.TREE.toFile(), error.toString());
        }
    }

    private void handle(ExecutionEvent event) throws Exception {
        MavenProject project = event.getProject();
        switch (event.getType()) {
            case SessionStarted:
                start(event.getSession());
                break;
            case MojoStarted:
                before(new Step(event));
                break;
            case MojoSucceeded:
                if (compiling.containsKey(project)) {
                    compiling.remove(project).keep();
                }
                if (running.containsKey(project)) {
                    running.remove(project).report();
                }
                break;
            case ProjectFailed:
                failed(project, String.valueOf(event.getException().getMessage()));
                break;
            case SessionEnded:
                forget(event.getSession());
                Report.add("end", Request.TREE.toFile());
                break;
            default:
        }
    }

    private void start(MavenSession session) throws IOException {
        request = new Request();
        folders = session.getProjects().stream().map(MavenProject::getBasedir).collect(Collectors.toList());
        forget(session);
        Set<MavenProject> needed = new HashSet<>();
        for (MavenProject project : session.getProjects()) {
            if (request.covers(project.getBasedir(), folders)) {
                needed.add(project);
                needed.addAll(session.getProjectDependencyGraph().getUpstreamProjects(project, true));
            }
        }
        for (MavenProject project : session.getProjects()) {
            boolean tested = request.covers(project.getBasedir(), folders);
            boolean lends = needed.stream().anyMatch(other -> usesTestsOf(other, project));
            for (Plugin plugin : project.getBuildPlugins()) {
                if (plugin.getArtifactId().equals("jacoco-maven-plugin")) {
                    defineAgentProperties(project, plugin);
                }
                if (!needed.contains(project)
                        || IDLE.matcher(plugin.getArtifactId()).matches()
                        || (!tested && plugin.getArtifactId().equals(SurefireRun.PLUGIN))) {
                    plugin.getExecutions().clear();
                } else if (!tested && !lends) {
                    plugin.getExecutions().removeIf(each -> each.getGoals().contains("testCompile")
                            && !each.getGoals().contains("compile"));
                }
            }
        }
    }

    private void before(Step step) throws Exception {
        String plugin = step.execution.getArtifactId();
        String goal = step.execution.getGoal();
        // The tree has no history for a plugin to read.
        step.set("failOnNoGitDirectory", "false");
        step.set("failOnUnableToExtractRepoInfo", "false");
        step.set("revisionOnScmFailure", "unknown");
        if (plugin.equals(SurefireRun.PLUGIN) && goal.equals("test")) {
            List<Request.Wanted> wanted = request.of(step.project.getBasedir(), folders);
            running.put(step.project, new SurefireRun(request, step, wanted));
        } else if (plugin.equals("maven-compiler-plugin") && request.lenient) {
            step.set("failOnError", "false");
        } else if (plugin.equals("maven-compiler-plugin")) {
            Compilation compilation = new Compilation(step, folders);
            if (request.preparing) {
                compiling.put(step.project, compilation);
            } else {
                compilation.restore();
            }
        }
    }

    private void failed(MavenProject project, String message) {
        compiling.remove(project);
        // A module with no tests may be unable to run any, and so to run our canaries.
        boolean tried = running.remove(project) != null && request.preparing;
        if (!tried || Pattern.compile("(?i)resolve|transfer|find artifact").matcher(message).find()) {
            Report.add("broken", project.getBasedir(), message.replaceAll("\u001b\\[[0-9;]*m", ""));
        }
    }

    private static boolean usesTestsOf(MavenProject user, MavenProject project) {
        return user.getDependencies().stream()
                .filter(each -> each.getArtifactId().equals(project.getArtifactId()))
                .anyMatch(each -> "test-jar".equals(each.getType()) || each.getClassifier() != null);
    }

    /** Surefire's argLine may name the property in which JaCoCo would have put its agent. */
    private static void defineAgentProperties(MavenProject project, Plugin plugin) {
        String usual = project.getProperties().getProperty("jacoco.propertyName", "argLine");
        for (PluginExecution execution : plugin.getExecutions()) {
            Xpp3Dom settings = (Xpp3Dom) execution.getConfiguration();
            Xpp3Dom name = settings == null ? null : settings.getChild("propertyName");
            project.getProperties().putIfAbsent(name == null ? usual : name.getValue(), "");
        }
    }

    /** An image keeps no output of the base, nor a copy in the local repository to fall back on. */
    private void forget(MavenSession session) throws IOException {
        if (request == null || !request.preparing) {
            return;
        }
        for (MavenProject project : session.getProjects()) {
            String group = project.getGroupId().replace('.', '/');
            String repository = session.getLocalRepository().getBasedir();
            delete(Paths.get(repository, group, project.getArtifactId(), project.getVersion()));
            Path output = Paths.get(project.getBuild().getDirectory()).normalize();
            if (!project.getBasedir().toPath().startsWith(output)) {
                delete(output);
            }
        }
    }

    private static void delete(Path folder) throws IOException {
        if (Files.exists(folder)) {
            try (Stream<Path> files = Files.walk(folder)) {
                for (Path each : files.sorted(Comparator.reverseOrder()).toArray(Path[]::new)) {
                    Files.delete(each);
                }
            }
        }
    }
}
