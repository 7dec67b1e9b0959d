package patchwarden;

import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.PluginParameterExpressionEvaluator;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.component.configurator.expression.ExpressionEvaluationException;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** A plugin's goal that is about to run, and whose parameters can still be changed. */
final class Step {
    final MavenProject project;
    final MojoExecution execution;
    private final PluginParameterExpressionEvaluator evaluator;

    Step(ExecutionEvent event) {
        project = event.getProject();
        execution = event.getMojoExecution();
        evaluator = new PluginParameterExpressionEvaluator(event.getSession(), execution);
    }

    /** Returns a parameter's value, or "" if it has none. Of a list, its items between commas. */
    String get(String name) throws ExpressionEvaluationException {
        Xpp3Dom node = execution.getConfiguration().getChild(name);
        if (node == null) {
            return "";
        }
        StringBuilder items = new StringBuilder();
        for (Xpp3Dom item : node.getChildren()) {
            String value = evaluated(item.getValue());
            items.append(items.length() == 0 || value.isEmpty() ? "" : ",").append(value);
        }
        String value = items.length() > 0 ? items.toString() : evaluated(node.getValue());
        return value.isEmpty() ? evaluated(node.getAttribute("default-value")) : value;
    }

    /** Says whether this version of the plugin has such a parameter. */
    boolean has(String name) {
        return execution.getMojoDescriptor().getParameterMap().containsKey(name);
    }

    /** A null value leaves the parameter unset. */
    void set(String name, String value) {
        Xpp3Dom node = new Xpp3Dom(name);
        node.setValue(value);
        replace(name, value == null ? null : node);
    }

    /** Adds to a list, which the POM may give as items or as one text with commas. */
    void add(String name, String... values) throws ExpressionEvaluationException {
        Xpp3Dom old = execution.getConfiguration().getChild(name);
        Xpp3Dom list = new Xpp3Dom(name);
        if (old != null && old.getChildCount() > 0) {
            for (Xpp3Dom item : old.getChildren()) {
                list.addChild(new Xpp3Dom(item));
            }
        } else if (!get(name).isEmpty()) {
            append(list, get(name).split(","));
        }
        append(list, values);
        replace(name, list);
    }

    private static void append(Xpp3Dom list, String[] values) {
        for (String value : values) {
            Xpp3Dom item = new Xpp3Dom("item");
            item.setValue(value);
            list.addChild(item);
        }
    }

    private void replace(String name, Xpp3Dom node) {
        if (!has(name)) {
            return;
        }
        Xpp3Dom settings = new Xpp3Dom("configuration");
        for (Xpp3Dom child : execution.getConfiguration().getChildren()) {
            if (!child.getName().equals(name)) {
                settings.addChild(new Xpp3Dom(child));
            }
        }
        if (node != null) {
            settings.addChild(node);
        }
        execution.setConfiguration(settings);
    }

    private String evaluated(String expression) throws ExpressionEvaluationException {
        Object value = expression == null ? null : evaluator.evaluate(expression);
        return value == null ? "" : value.toString().trim();
    }
}
