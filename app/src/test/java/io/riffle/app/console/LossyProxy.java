package io.riffle.app.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/** Stands before a server on loopback, and breaks the connection in place of the answer to any request that holds a word. */
final class LossyProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

    LossyProxy(int port, String word) throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
                sockets.addAll(List.of(client, server));
                AtomicBoolean isDoomed = new AtomicBoolean();
                threads.submit(() -> pump(client, server, text -> {
                    isDoomed.compareAndSet(false, text.contains(word));
                    return true;
                }));
                threads.submit(() -> pump(server, client, text -> !isDoomed.get()));
            }
        });
    }

    private static boolean pump(Socket from, Socket to, Predicate<String> passes) throws IOException {
        try (from;
                to) {
            byte[] bytes = new byte[1 << 16];
            for (int count = from.getInputStream().read(bytes);
                    count > 0 && passes.test(new String(bytes, 0, count, UTF_8));
                    count = from.getInputStream().read(bytes)) {
                to.getOutputStream().write(bytes, 0, count);
            }
        }
        return true;
    }

    String url() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.shutdownNow();
    }
}
