// An app that is nothing but React Native's own inspector and network reporter, on one thread.
//
// Each line of input is an order in JSON. Each line of output is a message for Metro, whose socket the test holds.
// Usage: app PLATFORM DEVICE_NAME

#include <folly/json.h>
#include <glog/logging.h>
#include <jsinspector-modern/FallbackRuntimeTargetDelegate.h>
#include <jsinspector-modern/HostTarget.h>
#include <jsinspector-modern/InspectorPackagerConnection.h>
#include <react/networking/NetworkReporter.h>

#include <deque>
#include <iostream>
#include <list>

namespace {

namespace react = facebook::react;
namespace inspector = facebook::react::jsinspector_modern;
namespace cdp = inspector::cdp;
using folly::dynamic;
using Tasks = std::deque<std::function<void()>>;

// These run after the current order.
Tasks ready;
// These are the inspector's attempts to reconnect, which run when the test has a socket for it.
Tasks delayed;
// These wait for the JavaScript task that is running, if one is.
Tasks afterScript;
bool isScriptRunning = false;
// There is no JavaScript engine, so every evaluation gives this.
std::string evaluation = "plain";

void runAll(Tasks& tasks) {
  while (!tasks.empty()) {
    auto task = std::move(tasks.front());
    tasks.pop_front();
    task();
  }
}

class Output : public inspector::IWebSocket {
  void send(std::string_view message) override { std::cout << message << '\n'; }
};

std::weak_ptr<inspector::IWebSocketDelegate> socketListener;

class Network : public inspector::InspectorPackagerConnectionDelegate {
  std::unique_ptr<inspector::IWebSocket> connectWebSocket(
      const std::string&, std::weak_ptr<inspector::IWebSocketDelegate> listener) override {
    socketListener = std::move(listener);
    return std::make_unique<Output>();
  }

  void scheduleCallback(std::function<void()> callback, std::chrono::milliseconds delay) override {
    (delay.count() == 0 ? ready : delayed).push_back(std::move(callback));
  }
};

// Hermes compiles a script at once, and only where Runtime is enabled. It evaluates one after the running task.
class HermesAgent : public inspector::RuntimeAgentDelegate {
 public:
  HermesAgent(inspector::FrontendChannel send, inspector::SessionState& session)
      : send_(std::move(send)), session_(session) {}

  bool handleRequest(const cdp::PreparsedRequest& request) override {
    if (request.method == "Runtime.compileScript") {
      auto refusal = cdp::jsonError(request.id, cdp::ErrorCode::InvalidRequest, "Runtime is not enabled");
      send_(session_.isRuntimeDomainEnabled ? cdp::jsonResult(request.id) : refusal);
      return true;
    }
    if (request.method == "Runtime.evaluate") {
      afterScript.push_back([send = send_, id = request.id] {
        send(cdp::jsonResult(id, dynamic::object("result", dynamic::object("type", "string")("value", evaluation))));
      });
      return true;
    }
    return false;
  }

 private:
  inspector::FrontendChannel send_;
  inspector::SessionState& session_;
};

class Hermes : public inspector::FallbackRuntimeTargetDelegate {
 public:
  Hermes() : FallbackRuntimeTargetDelegate("none") {}

  std::unique_ptr<inspector::RuntimeAgentDelegate> createAgentDelegate(
      inspector::FrontendChannel send, inspector::SessionState& session,
      std::unique_ptr<inspector::RuntimeAgentDelegate::ExportedState>, const inspector::ExecutionContextDescription&,
      react::RuntimeExecutor) override {
    return std::make_unique<HermesAgent>(std::move(send), session);
  }
};

class Host : public inspector::HostTargetDelegate, public inspector::InstanceTargetDelegate {
 public:
  explicit Host(std::string platform) : platform_(std::move(platform)) {
    target_ = inspector::HostTarget::create(*this, [](std::function<void()>&& task) { ready.push_back(task); });
    auto connect = [this](auto debugger) { return target_->connect(std::move(debugger)); };
    inspector::getInspectorInstance().addPage("React Native Bridgeless", "", connect, {.nativePageReloads = true});
    load();
  }

  void load() {
    instance_ = &target_->registerInstance(*this);
    runtime_ = &instance_->registerRuntime(hermes_, [](auto&&) {});
  }

  // What waited for the runtime is never answered.
  void unload() {
    afterScript.clear();
    isScriptRunning = false;
    instance_->unregisterRuntime(*runtime_);
    target_->unregisterInstance(*instance_);
  }

 private:
  inspector::HostTargetMetadata getMetadata() override {
    inspector::HostTargetMetadata metadata;
    metadata.platform = platform_;
    return metadata;
  }

  void onReload(const PageReloadRequest&) override {}
  void onSetPausedInDebuggerMessage(const OverlaySetPausedInDebuggerMessageRequest&) override {}

  std::string platform_;
  Hermes hermes_;
  std::shared_ptr<inspector::HostTarget> target_;
  inspector::InstanceTarget* instance_ = nullptr;
  inspector::RuntimeTarget* runtime_ = nullptr;
};

// Makes the calls that React Native's networking modules make.
void report(const std::string& event, const dynamic& order) {
  auto& reporter = react::NetworkReporter::getInstance();
  auto text = [&](const char* key) { return order[key].asString(); };
  auto id = text("id");
  react::Headers headers;
  auto given = order.getDefault("headers");
  for (const auto& [name, value] : given.items()) {
    headers[name.asString()] = value.asString();
  }

  if (event == "request") {
    std::optional<react::ResponseInfo> redirect;
    if (order.count("redirectedFrom") != 0) {
      redirect = react::ResponseInfo{text("redirectedFrom"), 307, react::Headers{}};
    }
    reporter.reportRequestStart(id, {text("url"), text("method"), headers, text("body")}, 0, redirect);
    reporter.reportConnectionTiming(id, headers);
  } else if (event == "response") {
    reporter.reportResponseStart(id, {text("url"), static_cast<uint16_t>(order["status"].asInt()), headers}, 0);
    reporter.reportResponseEnd(id, 0);
  } else if (event == "failure") {
    reporter.reportRequestFailed(id, false);
  } else if (event == "socket") {
    reporter.reportWebSocketCreated(id, text("url"));
    reporter.reportWebSocketWillSendHandshakeRequest(id, headers);
  } else if (event == "socketOpen") {
    reporter.reportWebSocketHandshakeResponseReceived(id, 101, headers);
  } else if (event == "socketSent") {
    reporter.reportWebSocketMessageSent(id, text("data"), order["isBinary"].asBool());
  } else if (event == "socketClosed") {
    reporter.reportWebSocketClosed(id);
  } else {
    throw std::invalid_argument("unknown order: " + event);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: app PLATFORM DEVICE_NAME\n";
    return 2;
  }
  FLAGS_minloglevel = google::GLOG_ERROR;
  std::ios::sync_with_stdio(false);
  std::list<Host> hosts;
  auto& host = hosts.emplace_back(arguments[1]);
  inspector::InspectorPackagerConnection connection("", arguments[2], "com.shop", std::make_unique<Network>());
  delayed.push_back([&] { connection.connect(); });

  // Reading a line flushes the output, since the two streams are tied.
  for (std::string line; std::getline(std::cin, line);) {
    auto order = folly::parseJson(line);
    auto name = order["order"].asString();
    if (name == "connected") {
      runAll(delayed);
      socketListener.lock()->didOpen();
    } else if (name == "message") {
      socketListener.lock()->didReceiveMessage(order["text"].asString());
    } else if (name == "disconnected") {
      socketListener.lock()->didClose();
    } else if (name == "load") {
      host.load();
    } else if (name == "unload") {
      host.unload();
    } else if (name == "addHost") {
      hosts.emplace_back(arguments[1]);
    } else if (name == "script") {
      isScriptRunning = order["isRunning"].asBool();
    } else if (name == "evaluation") {
      evaluation = order["value"].asString();
    } else {
      report(name, order);
    }
    if (!isScriptRunning) {
      runAll(afterScript);
    }
    runAll(ready);
  }
  // The inspector's singletons still refer to the hosts.
  std::_Exit(0);
}
