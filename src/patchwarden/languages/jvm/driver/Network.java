package patchwarden;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * A JVM reads neither SSL_CERT_FILE nor HTTPS_PROXY. This writes into a folder what it does read:
 * `options`, with a system property on each line, and for proxies Maven's `settings.xml`.
 */
public final class Network {
    private Network() {}

    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createDirectories(Paths.get(arguments[0]));
        List<String> options = new ArrayList<>();
        if (!variable("ssl_cert_file").isEmpty()) {
            trust(Paths.get(variable("ssl_cert_file")), folder.resolve("trust.jks"));
            options.add("-Djavax.net.ssl.trustStore=" + folder.resolve("trust.jks"));
        }
        String proxies = proxy("https", options) + proxy("http", options);
        if (!proxies.isEmpty()) {
            options.add("-Dhttp.nonProxyHosts=" + direct());
            String settings = "<settings><proxies>" + proxies + "</proxies></settings>";
            Files.write(folder.resolve("settings.xml"), settings.getBytes(UTF_8));
        }
        Files.write(folder.resolve("options"), options);
    }

    private static void trust(Path bundle, Path target) throws Exception {
        List<Certificate> trusted = new ArrayList<>();
        try (InputStream in = Files.newInputStream(bundle)) {
            trusted.addAll(CertificateFactory.getInstance("X.509").generateCertificates(in));
        }
        // The image may have been given an authority of its own.
        TrustManagerFactory own = TrustManagerFactory.getInstance("PKIX");
        own.init((KeyStore) null);
        for (X509Certificate each : ((X509TrustManager) own.getTrustManagers()[0]).getAcceptedIssuers()) {
            trusted.add(each);
        }
        // Unlike PKCS12, this kind of store can be read without its password.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        for (Certificate each : trusted) {
            store.setCertificateEntry("authority" + store.size(), each);
        }
        try (OutputStream out = Files.newOutputStream(target)) {
            store.store(out, "changeit".toCharArray());
        }
    }

    /** Adds the properties for one scheme's proxy, and returns its element for Maven. */
    private static String proxy(String scheme, List<String> options) {
        String address = variable(scheme + "_proxy");
        address = address.isEmpty() ? variable("all_proxy") : address;
        if (address.isEmpty() || address.startsWith("socks")) {
            return "";
        }
        URI uri = URI.create(address.contains("://") ? address : "http://" + address);
        // A URI does not find a host that has an underscore.
        String place = uri.getRawAuthority().replaceFirst(".*@", "");
        String host = place.replaceFirst(":\\d+$", "");
        String port = place.equals(host) ? "80" : place.substring(host.length() + 1);
        options.add("-D" + scheme + ".proxyHost=" + host);
        options.add("-D" + scheme + ".proxyPort=" + port);
        String xml = tag("id", scheme) + tag("protocol", scheme) + tag("host", host) + tag("port", port);
        if (uri.getRawAuthority().contains("@")) {
            String[] login = (uri.getAuthority().replaceFirst("@[^@]*$", "")).split(":", 2);
            String password = login.length > 1 ? login[1] : "";
            options.add("-D" + scheme + ".proxyUser=" + login[0]);
            options.add("-D" + scheme + ".proxyPassword=" + password);
            xml += tag("username", login[0]) + tag("password", password);
        }
        return "<proxy>" + xml + tag("nonProxyHosts", direct()) + "</proxy>";
    }

    /** In NO_PROXY, a name stands for the names below it too. */
    private static String direct() {
        StringBuilder hosts = new StringBuilder("localhost");
        for (String entry : variable("no_proxy").split("[,\\s]+")) {
            String host = entry.replaceFirst("^\\*?\\.", "").replaceFirst("(?<=\\w):\\d+$", "");
            if (!host.isEmpty()) {
                hosts.append('|').append(host).append(host.equals("*") ? "" : "|*." + host);
            }
        }
        return hosts.toString();
    }

    private static String tag(String name, String text) {
        return "<" + name + ">" + text.replace("&", "&amp;").replace("<", "&lt;") + "</" + name + ">";
    }

    private static String variable(String name) {
        String value = System.getenv(name);
        value = value == null ? System.getenv(name.toUpperCase(Locale.ROOT)) : value;
        return value == null ? "" : value.trim();
    }
}
