#include "net/http.hpp"

#include <gmock/gmock.h>

#include <future>

#include "net/http_url.hpp"
#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "os/process.hpp"
#include "os/temporary_folder.hpp"
#include "support/errors.hpp"
#include "support/loopback_server.hpp"
#include "support/scoped_variable.hpp"

namespace wheelhouse {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

HttpResponse send(const HttpRequest& request) { return HttpClient().send(request); }

/// Redirects with ?status= to ?to=, and otherwise says what it was sent.
void echo(const httplib::Request& request, httplib::Response& response) {
  if (request.has_param("to")) {
    response.set_redirect(request.get_param_value("to"), std::stoi(request.get_param_value("status")));
    return;
  }
  response.status = request.path == "/missing" ? 404 : 200;
  response.set_header("X-Twice", "a");
  response.set_header("X-Twice", "b");
  response.set_content(request.method + " " + request.get_header_value("Authorization") +
                           request.get_header_value("Cookie") + " " + request.body,
                       "text/plain");
}

TEST(Http, SendsAnyMethodOnOneClient) {
  const LoopbackServer server(echo);
  HttpClient client;
  for (const std::string method : {"POST", "PUT", "PATCH", "DELETE"}) {
    const std::string body("a\0b", 3);
    EXPECT_EQ(client.send({.method = method, .url = server.url(), .body = body}).body,
              fmt::format("{}  {}", method, body));
  }
  EXPECT_EQ(client.send({.method = "HEAD", .url = server.url()}).header("x-twice"), "a, b");
  EXPECT_EQ(client.send({.url = server.url()}).body, "GET  ");
}

TEST(Http, StreamsAFileAgainAfterARedirect) {
  const LoopbackServer server(echo);
  const TemporaryFolder folder;
  const std::string content(300'000, 'x');
  write_file(folder / "wheel", content);
  std::string received;
  HttpProgress last;
  const HttpResponse response = send({.method = "POST",
                                      .url = server.url("/?status=307&to=/there"),
                                      .body_file = folder / "wheel",
                                      .sink = [&](std::string_view bytes) { received += bytes; },
                                      .progress = [&](const HttpProgress& progress) { last = progress; }});
  EXPECT_TRUE(received == "POST  " + content);
  EXPECT_EQ(response.url, server.url("/there"));
  EXPECT_EQ(last.sent, content.size());
  EXPECT_EQ(last.received, received.size());
  EXPECT_EQ(send({.method = "POST", .url = server.url("/?status=303&to=/"), .body = "x"}).body, "GET  ");
}

TEST(Http, KeepsAFailuresBodyFromTheSinkAndSecretsFromItsMessage) {
  const LoopbackServer server(echo);
  const HttpResponse response = send({.url = server.url("/missing?signature=s", "http://me:secret@"),
                                      .sink = [](std::string_view) { ADD_FAILURE(); }});
  EXPECT_THAT(response.body, HasSubstr("GET"));
  EXPECT_EQ(error_of([&] { response.require_success(); }),
            server.url("/missing") + " answered with HTTP status 404");
}

TEST(Http, CredentialsStayWithTheirOrigin) {
  const LoopbackServer first(echo);
  const LoopbackServer second(echo);
  const std::string home = "/?status=302&to=/x";
  const std::string away = "/?status=302&to=" + second.url("/x");
  const HttpHeaders secrets{{"authorization", "Bearer t"}, {"Cookie", "c"}};
  EXPECT_EQ(send({.url = first.url(home), .headers = secrets}).body, "GET Bearer tc ");
  EXPECT_EQ(send({.url = first.url(away), .headers = secrets}).body, "GET  ");
  EXPECT_EQ(send({.url = first.url(home, "http://a:b@")}).body, "GET Basic YTpi ");
  EXPECT_EQ(send({.url = first.url(away, "http://a:b@")}).body, "GET  ");
}

TEST(Http, RefusesWhatIsEndlessOrMalformed) {
  const LoopbackServer server(echo);
  const LoopbackServer loop([](const auto&, auto& response) { response.set_redirect("/"); });
  EXPECT_THAT(error_of([&] { send({.url = server.url(), .memory_limit = 3}); }),
              HasSubstr("more than the 3 bytes"));
  EXPECT_THAT(error_of([&] { send({.url = loop.url()}); }), HasSubstr("redirects more than 10 times"));
  EXPECT_THAT(error_of([&] { send({.url = server.url(), .headers = {{"Authorization", "secret\n"}}}); }),
              AllOf(HasSubstr("line break"), Not(HasSubstr("secret"))));
  const TemporaryFolder folder;
  write_file(folder / "file", "private");
  const std::string to_file = "/?status=302&to=file://" + (folder / "file").string();
  EXPECT_THAT(error_of([&] { send({.url = server.url(to_file)}); }), HasSubstr("file"));
}

TEST(Http, PassesOnWhatASinkThrows) {
  const LoopbackServer server(echo);
  const ByteSink full = [](std::string_view) { throw Error("disk full"); };
  EXPECT_EQ(error_of([&] { send({.url = server.url(), .sink = full}); }), "disk full");
}

TEST(Http, CutsAndStallsAreTransient) {
  const LoopbackServer cutting(
      [](const auto&, auto& response) { send_half(response, "abcd", "text/plain"); });
  EXPECT_THROW(send({.url = cutting.url()}), TransientError);

  std::promise<void> given_up;
  const LoopbackServer silent([done = given_up.get_future().share()](const auto&, auto&) { done.wait(); });
  EXPECT_THROW(send({.url = silent.url(), .stall_timeout = 50ms}), TransientError);
  given_up.set_value();
}

TEST(Http, RetriesOnlyWhatMayPass) {
  int calls = 0;
  const auto fail_with = [&](int status) {
    calls = 0;
    const auto action = [&] {
      ++calls;
      HttpResponse{.status = status, .url = "u"}.require_success();
    };
    return error_of([&] { with_retries(action, 0ms); });
  };
  EXPECT_EQ(fail_with(503), "u answered with HTTP status 503 (tried 4 times)");
  EXPECT_EQ(calls, 4);
  EXPECT_THAT(fail_with(403), HasSubstr("check the credentials"));
  EXPECT_EQ(calls, 1);
}

TEST(Http, UsesProxyVariablesInEitherCase) {
  const LoopbackServer server(echo);
  const LoopbackServer proxy(
      [](const auto&, auto& response) { response.set_content("proxied", "text/plain"); });
  for (const char* name : {"http_proxy", "HTTP_PROXY", "ALL_PROXY"}) {
    const ScopedVariable variable(name, proxy.url());
    const ScopedVariable no_exceptions("no_proxy", "nothing.invalid");
    EXPECT_EQ(send({.url = server.url()}).body, "proxied") << name;
    const ScopedVariable exception("no_proxy", "127.0.0.1");
    EXPECT_EQ(send({.url = server.url()}).body, "GET  ") << name;
  }
  const ScopedVariable no_exceptions("no_proxy", "nothing.invalid");
  EXPECT_THAT(error_of([&] { send({.url = server.url(), .proxy = "http://me:secret@127.0.0.1:port"}); }),
              AllOf(HasSubstr("failed"), Not(HasSubstr("secret"))));
}

TEST(Http, TrustsTheCertificateThatAVariableNamesAndNeverLeavesHttps) {
  const TemporaryFolder folder;
  output_of(
      {.arguments = {"sh", "-c",
                     "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
                     "-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"},
       .folder = folder.path()});
  const LoopbackServer plain(echo);
  const LoopbackServer server(
      echo, std::make_unique<httplib::SSLServer>((folder / "certificate").c_str(), (folder / "key").c_str()));
  EXPECT_THAT(error_of([&] { send({.url = server.url("/", "https://")}); }), HasSubstr("SSL_CERT_FILE"));
  const ScopedVariable trust("SSL_CERT_FILE", folder / "certificate");
  EXPECT_EQ(send({.url = server.url("/", "https://")}).status, 200);
  EXPECT_THAT(error_of([&] { send({.url = server.url("/?status=302&to=" + plain.url(), "https://")}); }),
              HasSubstr("without encryption"));
}

// In a process of its own, as an interrupt stays pending for good.
TEST(HttpDeathTest, AnInterruptStopsATransfer) {
  const auto transfer = [] {
    handle_interrupts();
    const InterruptDelay delay;
    const LoopbackServer server([](const auto&, auto&) {
      std::raise(SIGINT);
      pause();
    });
    try {
      send({.url = server.url()});
    } catch (const Interrupted&) {
      _exit(7);
    }
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(transfer(), testing::ExitedWithCode(7), "");
}

TEST(Url, HidesCredentials) {
  EXPECT_EQ(without_credentials("https://me:p@ss@host/a@b"), "https://host/a@b");
  EXPECT_EQ(without_credentials("https://token@host:8/a"), "https://host:8/a");
  EXPECT_EQ(without_credentials("https://me:with/slash@host/a"), "https://host/a");
  for (const char* plain : {"https://host:8/a@b", "git@host:a/b", "/a/b@c", "file:///a@b"}) {
    EXPECT_EQ(without_credentials(plain), plain);
  }
}

TEST(Url, ResolvesLinks) {
  EXPECT_EQ(resolve_url("https://a:b@host/simple/x/", "../../f/x 1.zip"), "https://a:b@host/f/x%201.zip");
  EXPECT_EQ(resolve_url("https://a:b@host/x/", "https://HOST:443/y"), "https://a:b@HOST:443/y");
  EXPECT_EQ(resolve_url("https://a:b@host/x/", "//other/y"), "https://other/y");
  EXPECT_EQ(resolve_url("https://a:b@host/x/", "http://host/y"), "http://host/y");
}

}  // namespace
}  // namespace wheelhouse
