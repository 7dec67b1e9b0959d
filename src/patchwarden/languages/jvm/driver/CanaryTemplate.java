/** A test for each framework at once: the JVM ignores an annotation whose class is absent. */
public class CanaryTemplate {
    @org.junit.Test
    @org.junit.jupiter.api.Test
    @org.testng.annotations.Test
    public void testPassing() {}

    @org.junit.Test
    @org.junit.jupiter.api.Test
    @org.testng.annotations.Test
    public void testFailing() {
        throw new AssertionError("This canary is meant to fail.");
    }
}
