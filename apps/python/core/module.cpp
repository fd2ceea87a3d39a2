// h5crunch._core. Its functions are described in ../h5crunch/_core.pyi.

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>

#include "backends/load.hpp"
#include "buffers.hpp"
#include "crunch/core/error.hpp"
#include "interrupt.hpp"
#include "items.hpp"

namespace crunch::python {
namespace {

using namespace nb::literals;
using session::Words;

/// The class `Session`.
struct OpenSession {
  std::shared_ptr<session::Session> session;
  mutable std::optional<int> known_card{};

  [[nodiscard]] std::optional<int> card() const {
    return known_card ? known_card : known_card = unlocked([&] { return session->card(); });
  }
  session::Session* operator->() const { return session.get(); }
  [[nodiscard]] session::Item item(nb::handle object) const { return item_of(object, *session); }
};

const backends::Entry& back_end_for(const Words& words) {
  return backends::load(backends::wanted_device(backends::device_option({words.begin(), words.end()})));
}

/// Runs a `step` that may take long, and that takes a stop token.
template <class Step>
auto interruptibly(const Step& step) {
  const Interrupt interrupt;
  return unlocked([&] { return step(interrupt.token()); });
}

std::vector<session::Handle> handles_of(const std::vector<HeldValue>& values) {
  std::vector<session::Handle> handles;
  for (const HeldValue& value : values) handles.push_back(value.handle);
  return handles;
}

session::Results results_of(nb::handle results) {
  if (nb::isinstance<HeldValue>(results)) return {{"", nb::cast<HeldValue&>(results).handle}};
  session::Results named;
  for (const nb::handle name : results)
    named.emplace_back(nb::cast<std::string>(name), nb::cast<HeldValue&>(results[name]).handle);
  return named;
}

nb::object call(const OpenSession& self, const std::string& path, nb::handle args, nb::handle kwargs) {
  std::vector<std::pair<std::string, session::Item>> arguments;
  for (const nb::handle argument : args) arguments.emplace_back("", self.item(argument));
  if (!kwargs.is_none()) {
    for (const nb::handle keyword : kwargs)
      arguments.emplace_back(nb::cast<std::string>(keyword), self.item(kwargs[keyword]));
  }
  return object_of(unlocked([&] { return self->call(path, arguments); }));
}

HeldValue from_dlpack(const OpenSession& self, nb::handle array) {
  const nb::object device = array.attr("__dlpack_device__")();
  const auto type = nb::cast<int>(nb::int_(device[0]));
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) {
    const session::Buffer buffer = buffer_of(array);
    return {unlocked([&] { return self->copy_from_host(buffer); })};
  }
  if ((type != nb::device::cuda::value && type != nb::device::cuda_managed::value) ||
      self.card() != nb::cast<int>(device[1]))
    throw nb::buffer_error("the array is on another device than h5crunch uses; copy it to the host");
  // PyTorch takes ten times as long to have our stream wait as we do.
  const bool follows = works_on_default_stream(array, type, nb::cast<int>(device[1]));
  const session::ForeignStream stream =
      follows ? session::no_stream : unlocked([&] { return self->stream(); });
  const session::Buffer buffer = buffer_of(array.attr("__dlpack__")("stream"_a = stream));
  return {unlocked([&] {
    if (follows) self->follow_default_stream();
    return self->borrow_from_device(buffer);
  })};
}

nb::object to_dlpack(const OpenSession& self, const HeldValue& value, nb::handle stream) {
  using session::default_stream;
  auto number = stream.is_none() ? default_stream : nb::cast<session::ForeignStream>(stream);
  if (number == 0) number = default_stream;
  const session::Buffer buffer =
      interruptibly([&](const std::stop_token& stop) { return self->lend(value.handle, number, stop); });
  return capsule_of(buffer, self.card());
}

nb::list compute(const OpenSession& self, const std::vector<HeldValue>& values) {
  nb::list arrays;
  for (const session::Buffer& buffer : interruptibly(
           [&](const std::stop_token& stop) { return self->copy_to_host(handles_of(values), stop); }))
    arrays.append(ndarray_of(buffer));
  return arrays;
}

/// It is called without the GIL.
session::Ending run_script(nb::handle run, session::Script script) {
  const nb::gil_scoped_acquire acquire;
  try {
    const nb::object ending = run(std::move(script));
    if (nb::isinstance<nb::int_>(ending)) return {.exit_code = nb::cast<int>(ending)};
    return {results_of(ending)};
  } catch (const nb::python_error& error) {
    throw SystemError(error.what());
  }
}

int run_command_line(Words words, nb::handle run) {
  const nb::gil_scoped_release release;
  try {
    const backends::Entry& entry = back_end_for(words);
    words.insert(words.begin(), "h5crunch");
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return entry.main_in_python(static_cast<int>(words.size()), pointers.data(),
                                [run](session::Script script) { return run_script(run, std::move(script)); });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 3;
  }
}

/// The words of a command line needn't be UTF-8.
Words words_of(nb::handle texts) {
  Words words;
  for (const nb::handle text : texts) {
    const nb::bytes bytes(nb::module_::import_("os").attr("fsencode")(text));
    words.emplace_back(bytes.c_str(), bytes.size());
  }
  return words;
}

nb::object text_of(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(bytes.data(), std::ssize(bytes)));
}

void raise(const session::Error& error, nb::handle module) {
  using enum session::Error::Cause;
  // Python's own handler of Ctrl-C raises what the user expects.
  if (error.cause() == stopped && PyErr_CheckSignals() != 0) return;
  const auto type_for = [&]() -> nb::object {
    if (error.cause() == unsupported) return module.attr("Unsupported");
    if (error.cause() == misaligned) return module.attr("Misaligned");
    if (error.cause() == input) return module.attr("InputError");
    if (error.cause() == session::Error::Cause::index) return nb::borrow(PyExc_IndexError);
    if (error.cause() == not_factored) return nb::module_::import_("numpy.linalg").attr("LinAlgError");
    if (error.cause() == memory) return nb::borrow(PyExc_MemoryError);
    return nb::borrow(error.cause() == stopped ? PyExc_KeyboardInterrupt : PyExc_OSError);
  };
  PyErr_SetObject(type_for().ptr(), text_of(error.what()).ptr());
}

void define_errors(nb::module_& module) {
  for (const std::string name : {"Unsupported", "Misaligned", "InputError"}) {
    module.attr(name.c_str()) =
        nb::steal(PyErr_NewException(("h5crunch." + name).c_str(), PyExc_ValueError, nullptr));
  }
  const auto translate = [](const std::exception_ptr& thrown, void* own_module) {
    using enum session::Error::Cause;
    const nb::handle module(static_cast<PyObject*>(own_module));
    try {
      std::rethrow_exception(thrown);
    } catch (const session::Error& error) {
      raise(error, module);
    } catch (const InputError& error) {
      raise({input, error.what()}, module);
    } catch (const SystemError& error) {
      raise({system, error.what()}, module);
    }
  };
  nb::register_exception_translator(translate, module.inc_ref().ptr());
}

/// Each call asks for it several times, so it takes no detour through a list.
nb::object shape_of(const HeldValue& value) {
  const Shape& shape = value.handle->shape();
  nb::object extents = nb::steal(PyTuple_New(std::ssize(shape)));
  if (!extents.is_valid()) throw nb::python_error();
  for (Index axis = 0; axis < std::ssize(shape); ++axis)
    PyTuple_SetItem(extents.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  return extents;
}

void define_value(nb::module_& module) {
  nb::class_<HeldValue>(module, "Value", nb::is_final())
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("dtype",
                   [](const HeldValue& self) {
                     return self.handle->is_half() ? "float16" : name_of(self.handle->type());
                   })
      .def_prop_ro(
          "units",
          [](const HeldValue& self) { return text_of(unlocked([&] { return self.handle->units(); })); })
      .def_prop_ro("dims", [](const HeldValue& self) {
        nb::list names;
        for (const std::string& name : unlocked([&] { return self.handle->axis_names(); }))
          names.append(text_of(name));
        return nb::tuple(names);
      });
}

void define_recording(nb::class_<OpenSession>& type) {
  type.def(
          "open",
          [](const OpenSession& self, nb::handle address, nb::handle options) {
            const std::string path = words_of(nb::make_tuple(address))[0];
            const Words words = words_of(options);
            return HeldValue{unlocked([&] { return self->open(path, words); })};
          },
          "address"_a, "options"_a = nb::tuple())
      .def("from_host",
           [](const OpenSession& self, nb::handle array) {
             const session::Buffer buffer = buffer_of_ndarray(array);
             return HeldValue{unlocked([&] { return self->copy_from_host(buffer); })};
           })
      .def("from_dlpack", from_dlpack)
      .def("call", call, "path"_a, "args"_a, "kwargs"_a = nb::none())
      .def(
          "operate",
          [](const OpenSession& self, const std::string& symbol, nb::handle a, nb::handle b) {
            const std::array items{self.item(a), self.item(b)};
            return object_of(unlocked([&] { return self->operate(symbol, items[0], items[1]); }));
          },
          "symbol"_a, "a"_a.none(), "b"_a.none())
      .def(
          "subscript",
          [](const OpenSession& self, nb::handle array, nb::handle key) {
            const std::array items{self.item(array), self.item(key)};
            return object_of(unlocked([&] { return self->subscript(items[0], items[1]); }));
          },
          "array"_a, "key"_a.none())
      .def(
          "assign",
          [](const OpenSession& self, nb::handle array, nb::handle key, nb::handle value) {
            const std::array items{self.item(array), self.item(key), self.item(value)};
            return object_of(unlocked([&] { return self->assign(items[0], items[1], items[2]); }));
          },
          "array"_a, "key"_a.none(), "value"_a.none())
      .def("continued",
           [](const OpenSession& self, nb::handle rounds, Index count, nb::handle sources) {
             const std::array items{self.item(rounds), self.item(sources)};
             return object_of(unlocked([&] { return self->continued(items[0], count, items[1]); }));
           })
      .def_prop_ro("questions",
                   [](const OpenSession& self) { return unlocked([&] { return self->questions(); }); })
      .def("set_line", [](const OpenSession& self, int line) { self->set_line(line); })
      .def("has", [](const OpenSession& self, const std::string& path) { return self->has(path); })
      .def("functions", [](const OpenSession& self) {
        nb::list all;
        for (const auto& [name, signature, help] : self->functions())
          all.append(nb::make_tuple(name, signature, help));
        return all;
      });
}

void define_computing(nb::class_<OpenSession>& type) {
  type.def("compute", compute)
      .def("keep",
           [](const OpenSession& self, const std::vector<HeldValue>& values) {
             interruptibly([&](const std::stop_token& stop) { self->keep(handles_of(values), stop); });
           })
      .def("let_go_of",
           [](const OpenSession& self, const std::string& file) { unlocked([&] { self->let_go_of(file); }); })
      .def("to_dlpack", to_dlpack, "value"_a, "stream"_a = nb::none())
      .def(
          "save",
          [](const OpenSession& self, nb::handle address, nb::handle results, nb::handle options) {
            const std::string path = words_of(nb::make_tuple(address))[0];
            const Words words = words_of(options);
            const session::Results named = results_of(results);
            return interruptibly(
                [&](const std::stop_token& stop) { return self->save(path, named, words, stop); });
          },
          "address"_a, "results"_a, "options"_a = nb::tuple())
      .def("note_host_call", [](const OpenSession& self, const std::string& name) {
        unlocked([&] { self->note_host_call(name); });
      });
}

void define_session(nb::module_& module) {
  nb::class_<OpenSession> type(module, "Session", nb::is_final());
  type.def(
          "__init__",
          [](OpenSession* self, nb::handle options) {
            const Words words = words_of(options);
            new (self) OpenSession{unlocked([&] { return back_end_for(words).open_session(words); })};
            self->session->set_watch([](const auto& step) {
              const Interrupt interrupt;
              step(interrupt.token());
            });
          },
          "options"_a = nb::tuple())
      .def_prop_ro("memory", [](const OpenSession& self) { return self->memory(); })
      .def_prop_ro("device", [](const OpenSession& self) {
        const std::optional<int> card = self.card();
        return nb::make_tuple(card ? nb::device::cuda::value : nb::device::cpu::value, card.value_or(0));
      });
  define_recording(type);
  define_computing(type);
}

void define_command(nb::module_& module) {
  using session::Script;
  nb::class_<Script>(module, "Script", nb::is_final())
      .def_prop_ro("session", [](const Script& self) { return OpenSession{self.session}; })
      .def_prop_ro("path", [](const Script& self) { return text_of(self.path); })
      .def_ro("saved", &Script::saved)
      .def_ro("has_results", &Script::has_results)
      .def_prop_ro("given", [](const Script& self) {
        nb::dict given;
        for (const auto& [name, item] : self.given) given[name.c_str()] = object_of(item);
        return given;
      });
  module.def("main", [](nb::handle argv, nb::handle run) { return run_command_line(words_of(argv), run); });
  module.def("load_early", [](nb::handle argv) {
    const Words words = words_of(argv);
    try {
      unlocked([&] {
        const backends::Entry& entry = back_end_for(words);
        if (std::ranges::count(words, "--explain") == 0) entry.prepare_for_python();
      });
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
}

}  // namespace
}  // namespace crunch::python

NB_MODULE(_core, module) {
  // A script's arrays may well live until Python ends.
  nanobind::set_leak_warnings(false);
  crunch::python::define_errors(module);
  crunch::python::define_value(module);
  crunch::python::define_session(module);
  crunch::python::define_command(module);
}
