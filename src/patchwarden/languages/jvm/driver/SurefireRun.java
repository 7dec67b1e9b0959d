package patchwarden;

import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javax.xml.parsers.SAXParserFactory;
import org.apache.maven.artifact.versioning.ComparableVersion;
import org.xml.sax.Attributes;
import org.xml.sax.helpers.DefaultHandler;

/** One execution of Surefire: it is told what to run, and its XML becomes our records. */
final class SurefireRun extends DefaultHandler {
    static final String PLUGIN = "maven-surefire-plugin";

    private final Step step;
    private final File reports;
    private final Canary canary;
    /** The build lists its tests by name, so its whole suite would run no canary. */
    private final boolean listed;
    private String suite;
    private String type;
    private String name;
    private String status;
    private String message;

    /** With null for `wanted`, all that the project would run. */
    SurefireRun(Request request, Step step, List<Request.Wanted> wanted) throws Exception {
        this.step = step;
        // A new folder, so that no report that came with the tree is read.
        reports = Files.createTempDirectory(Request.EXCHANGE, "surefire").toFile();
        step.set("reportsDirectory", reports.getPath());
        // These would stop early, hide a failure, or change the names in the report.
        for (String each : Arrays.asList("disableXmlReport", "statelessTestsetReporter",
                "reportNameSuffix", "skipAfterFailureCount", "rerunFailingTestsCount")) {
            step.set(each, null);
        }
        step.set("testFailureIgnore", "true");
        step.set("failIfNoTests", "false");
        step.set("failIfNoSpecifiedTests", "false");

        File classes = new File(step.get("testClassesDirectory"));
        listed = !(step.get("test") + step.get("suiteXmlFiles")).isEmpty();
        canary = new Canary(request, step.project.getBasedir(), step.execution.getExecutionId(), classes);
        if (wanted != null && (listed || canPickMethods(wanted))) {
            pickByName(wanted);
        } else if (wanted != null) {
            excludeAllBut(wanted);
        }
        if (canary.type != null && !(step.get("includes") + step.get("includesFile")).isEmpty()) {
            step.add("includes", canary.type.replace('.', '/') + ".java");
        }
    }

    /** A name overrides includes and excludes, so that each of several executions would run it. */
    private boolean canPickMethods(List<Request.Wanted> wanted) {
        long executions = step.execution.getPlugin().getExecutions().size();
        return executions == 1 && atLeast("2.22") && !wanted.isEmpty()
                && wanted.stream().noneMatch(each -> each.method.isEmpty());
    }

    private void pickByName(List<Request.Wanted> wanted) {
        Set<String> names = new LinkedHashSet<>();
        for (Request.Wanted each : wanted) {
            String path = each.type.replace('.', '/');
            if (each.method.isEmpty() || !atLeast("2.22")) {
                names.add(path);
            } else {
                names.add(path + "#" + each.method + "+" + each.method + "[*]");
            }
        }
        if (canary.type != null) {
            names.add(canary.type.replace('.', '/'));
        }
        step.set("test", String.join(",", names));
    }

    /** The project's own includes and excludes still hold, so that a class it omits is not run. */
    private void excludeAllBut(List<Request.Wanted> wanted) throws Exception {
        List<String> types = new ArrayList<>();
        wanted.forEach(each -> types.add(each.type.replaceFirst("\\$.*", "")));
        if (canary.type != null) {
            types.add(canary.type);
        }
        if ((step.get("excludes") + step.get("excludesFile")).isEmpty()) {
            step.add("excludes", "**/*$*"); // The default, which any other would displace.
        }
        // Surefire refuses `(?!`. So a wanted path is taken whole, which leaves nothing for `.+`.
        // Each dot of a name also matches the slash in its path.
        step.add("excludes", "%regex[((" + String.join("|", types) + ")[.$][^/]*$)?+.+]");
    }

    private boolean atLeast(String version) {
        ComparableVersion own = new ComparableVersion(step.execution.getVersion());
        return own.compareTo(new ComparableVersion(version)) >= 0;
    }

    void report() throws Exception {
        SAXParserFactory parsers = SAXParserFactory.newInstance();
        parsers.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        File[] files = reports.listFiles((folder, file) -> file.matches("TEST-.*\\.xml"));
        Arrays.sort(files);
        for (File file : files) {
            parsers.newSAXParser().parse(file, this);
            Files.delete(file.toPath());
        }
        canary.remove();
    }

    @Override
    public void startElement(String uri, String local, String tag, Attributes attributes) {
        if (tag.equals("testsuite")) {
            suite = attributes.getValue("name");
        } else if (tag.equals("testcase")) {
            type = attributes.getValue("classname");
            name = attributes.getValue("name");
            status = "passed";
            message = "";
        } else if (tag.equals("skipped") && status.equals("passed")) {
            status = "skipped";
            message = attributes.getValue("message");
        } else if (tag.matches("failure|error|flakyFailure|flakyError") && !status.equals("failed")) {
            String kind = attributes.getValue("type");
            String said = attributes.getValue("message");
            status = "failed";
            message = kind == null ? said : said == null ? kind : kind + ": " + said;
        }
    }

    @Override
    public void endElement(String uri, String local, String tag) {
        if (tag.equals("testcase")) {
            Report.add("case", step.project.getBasedir(), suite, type, name, status, message);
            if (!listed && name != null) {
                canary.saw(name, status);
            }
        }
    }
}
