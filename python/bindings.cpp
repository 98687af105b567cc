// rankcast._core: the library's facade, as the Python package sees it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <rankcast/rankcast.h>

#include <chrono>
#include <future>

namespace {

namespace py = pybind11;
using rankcast::LossMonitor;
using rankcast::Options;
using rankcast::Request;
using rankcast::Result;

using Inputs = std::vector<std::pair<std::string, std::optional<std::string>>>;

constexpr std::chrono::milliseconds kSignalInterval{50};

/// Messages quote file names, which need not be UTF-8.
py::object decoded(std::string_view text) {
  return py::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

/// The work runs on a thread of its own, without the GIL, while this one looks out for Ctrl-C.
template <class Call>
Result interruptibly(Call call, Request request) {
  std::stop_source source;
  request.stop = source.get_token();
  const py::gil_scoped_release released;
  auto result = std::async(std::launch::async, call, std::move(request));
  while (result.wait_for(kSignalInterval) != std::future_status::ready) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) {
      source.request_stop();
      throw py::error_already_set();
    }
  }
  return result.get();
}

template <class Answer>
void define_call(py::module_& module, const char* name, Answer (*call)(const Request&)) {
  module.def(name, [call](const Inputs& inputs, const Options& options, bool html) {
    Request request{.options = options, .html = html};
    for (const auto& [path, content] : inputs) request.inputs.push_back({path, content});
    const Result result = interruptibly(call, std::move(request));
    py::list warnings;
    for (const std::string& warning : result.warnings) warnings.append(decoded(warning));
    return py::make_tuple(decoded(result.text), decoded(result.html), warnings, result.passed);
  });
}

py::list add_step(LossMonitor& monitor, std::optional<std::int64_t> step, std::optional<double> loss,
                  std::optional<double> grad_norm, std::optional<double> step_time_s,
                  std::optional<double> clock_s, std::optional<std::int64_t> samples,
                  std::optional<std::int64_t> tokens, std::optional<std::int64_t> total_steps) {
  py::list alerts;
  for (const auto& notice :
       monitor.add({step, loss, grad_norm, step_time_s, clock_s, samples, tokens, total_steps})) {
    alerts.append(py::make_tuple(notice.kind, notice.step, notice.message));
  }
  return alerts;
}

void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const rankcast::Error& error) {
    PyErr_SetObject(py::module_::import("rankcast._error").attr("Error").ptr(), decoded(error.what()).ptr());
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {  // NOLINT: the macro is pybind11's
  py::register_local_exception_translator(translate_error);
  module.def("version", rankcast::version);
  define_call(module, "estimate", rankcast::estimate);
  define_call(module, "plan", rankcast::plan);
  define_call(module, "compare", rankcast::compare);
  define_call(module, "validate", rankcast::validate);
  py::class_<LossMonitor>(module, "LossMonitor")
      .def(py::init<const Options&>())
      .def("add", add_step)
      .def("json", &LossMonitor::json)
      .def("line", &LossMonitor::line);
}
