package dev.lakerail.emulator;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpServerConnection;
import org.apache.hc.core5.http.impl.io.HttpService;
import org.apache.hc.core5.http.io.HttpServerRequestHandler;
import org.apache.hc.core5.http.io.entity.ByteBufferEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.http.protocol.HttpProcessorBuilder;
import org.apache.hc.core5.http.protocol.ResponseConnControl;
import org.apache.hc.core5.http.protocol.ResponseContent;
import org.jspecify.annotations.Nullable;

/** One loopback port, with a thread for each connection so that a slow answer holds up no other. */
final class Listener implements AutoCloseable {
  static final String LOOPBACK = "127.0.0.1";
  private static final int BACKLOG = 1024;

  /** Answers a request whose body is already read and unpacked. */
  interface Handler {
    Reply handle(String method, String target, Map<String, String> headers, byte[] body);
  }

  private final Set<Socket> connections = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads;
  private final Handler handler;
  private final int port;
  private ServerSocket server;
  private @Nullable Socket placeholder;

  Listener(int port, Handler handler) throws IOException {
    this.handler = handler;
    this.server = bind(port);
    this.port = server.getLocalPort();
    this.threads =
        Executors.newCachedThreadPool(
            task -> {
              Thread thread = new Thread(task, "emulator-http");
              thread.setDaemon(true);
              return thread;
            });
  }

  synchronized void start() {
    ServerSocket listening = server;
    threads.execute(() -> accept(listening));
  }

  String uri() {
    return "http://" + LOOPBACK + ":" + port;
  }

  /** Stops listening. The port stays bound, so that no other program is given it meanwhile. */
  synchronized void refuse() {
    if (placeholder == null) {
      stopListening();
      try {
        placeholder = reserve(port);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  synchronized void resume() {
    if (placeholder != null) {
      discard(placeholder);
      placeholder = null;
      try {
        server = bind(port);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      start();
    }
  }

  @Override
  public synchronized void close() {
    threads.shutdownNow();
    stopListening();
    if (placeholder != null) {
      discard(placeholder);
      placeholder = null;
    }
  }

  /** Binds a port without listening on it: connections to it are refused. */
  static Socket reserve(int port) throws IOException {
    Socket socket = new Socket();
    socket.setReuseAddress(true);
    socket.bind(address(port));
    return socket;
  }

  static void discard(AutoCloseable socket) {
    try {
      socket.close();
    } catch (Exception e) {
      // A socket that can't be closed is already broken.
    }
  }

  @SuppressWarnings("AddressSelection") // URIs name 127.0.0.1, whatever the JVM prefers.
  private static InetSocketAddress address(int port) {
    return new InetSocketAddress(LOOPBACK, port);
  }

  private static ServerSocket bind(int port) throws IOException {
    ServerSocket socket = new ServerSocket();
    try {
      socket.setReuseAddress(true);
      socket.bind(address(port), BACKLOG);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw new IOException("Cannot listen on port " + port + ": " + e.getMessage(), e);
    }
  }

  private void stopListening() {
    ServerSocket listening = server;
    discard(listening);
    // The port is free only once the accepting thread has left accept().
    synchronized (listening) {
      connections.forEach(Listener::discard);
    }
  }

  private void accept(ServerSocket listening) {
    synchronized (listening) {
      try {
        while (true) {
          Socket socket = listening.accept();
          connections.add(socket);
          threads.execute(() -> serve(socket));
        }
      } catch (IOException | RejectedExecutionException e) {
        discard(listening);
      }
    }
  }

  private void serve(Socket socket) {
    HttpServerRequestHandler exchange =
        (request, trigger, context) -> trigger.submitResponse(respond(request));
    HttpService service =
        new HttpService(
            HttpProcessorBuilder.create()
                .addAll(new ResponseContent(), new ResponseConnControl())
                .build(),
            exchange);
    try (socket;
        DefaultBHttpServerConnection connection =
            new DefaultBHttpServerConnection("http", Http1Config.DEFAULT)) {
      socket.setTcpNoDelay(true);
      connection.bind(socket);
      while (connection.isOpen()) {
        service.handleRequest(connection, HttpCoreContext.create());
      }
    } catch (IOException | HttpException e) {
      // The client left, or a fault cut the connection.
    } finally {
      connections.remove(socket);
    }
  }

  private ClassicHttpResponse respond(ClassicHttpRequest request) throws IOException {
    Map<String, String> headers = Wire.newHeaders();
    for (Header header : request.getHeaders()) {
      headers.merge(header.getName(), header.getValue(), (first, second) -> first + "," + second);
    }
    HttpEntity entity = request.getEntity();
    byte[] body = entity == null ? new byte[0] : entity.getContent().readAllBytes();
    Reply reply;
    try {
      boolean packed = body.length > 0 && "gzip".equals(headers.get("Content-Encoding"));
      reply =
          handler.handle(
              request.getMethod(), request.getPath(), headers, packed ? Wire.gunzip(body) : body);
    } catch (IllegalArgumentException e) {
      reply = ApiError.google(400, "Malformed request: " + e.getMessage()).reply();
    }
    if (reply == Reply.CUT) {
      throw new IOException("Cut by a fault");
    }
    ClassicHttpResponse response = new BasicClassicHttpResponse(reply.status);
    reply.headers.forEach(response::addHeader);
    if (reply.body.hasRemaining()) {
      response.setEntity(new ByteBufferEntity(reply.body, null));
    }
    return response;
  }
}
