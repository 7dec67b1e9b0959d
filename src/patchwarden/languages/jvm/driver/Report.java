package patchwarden;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.file.Files;

/** Writes the records that report.py reads: one a line, with URL-encoded fields between tabs. */
public final class Report {
    private static final int LONGEST = 4000;

    private Report() {}

    public static synchronized void add(String kind, File module, String... fields) {
        StringBuilder line = new StringBuilder(kind);
        try {
            line.append('\t').append(encoded(module.toPath().normalize().toString()));
            for (String field : fields) {
                line.append('\t').append(encoded(field == null ? "" : field));
            }
            byte[] bytes = line.append('\n').toString().getBytes(UTF_8);
            Files.write(Request.EXCHANGE.resolve("report"), bytes, CREATE, APPEND);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String encoded(String text) throws IOException {
        return URLEncoder.encode(text.substring(0, Math.min(text.length(), LONGEST)), "UTF-8");
    }
}
