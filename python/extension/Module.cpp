// waiops._runtime: the C API as Python objects. Its types are in python/waiops/_runtime.pyi.
#include "python/extension/Callable.h"
#include "python/extension/DLPack.h"
#include "python/extension/Session.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <pthread.h>

namespace waiops::python {
namespace {

using namespace nb::literals;
using Text = std::optional<std::string>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

const char *orNull(const Text &text) { return text ? text->c_str() : nullptr; }

void raiseFailure(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure &failure) {
    setError(failure);
  }
}

/// In the order of waiops.DeviceInfo's fields.
nb::tuple toTuple(const waiops_device_info &info) {
  constexpr const char *kKinds[] = {"discrete", "integrated", "other", "software", "cpu"};
  return nb::make_tuple(toStr(info.name), kKinds[info.kind], toStr(info.driver), info.best_target,
                        info.memory_bytes, info.compute_units);
}

waiops_device_options deviceOptions(const Text &target, const Text &cache, uint64_t threads) {
  waiops_device_options options = WAIOPS_INIT(waiops_device_options);
  options.target = orNull(target);
  options.cache_directory = orNull(cache);
  options.threads = threads;
  return options;
}

void bindDevices(nb::module_ &module) {
  nb::class_<Device>(module, "Device")
      .def_prop_ro("target",
                   [](const Device &device) { return waiops_device_target(device.get()); })
      .def_prop_ro("lost",
                   [](const Device &device) { return waiops_device_is_lost(device.get()) != 0; });

  nb::class_<Context>(module, "Context")
      .def(
          "__init__", [](Context *self) { new (self) Context(waiops_context_create, nullptr); },
          WithoutGil())
      .def("devices",
           [](const Context &context) {
             nb::list devices;
             for (size_t index = 0; index < waiops_context_device_count(context.get()); ++index) {
               waiops_device_info info = WAIOPS_INIT(waiops_device_info);
               check(waiops_context_device_info(context.get(), index, &info));
               devices.append(toTuple(info));
             }
             return devices;
           })
      .def(
          "open",
          [](const Context &context, size_t index, const Text &target, const Text &cache) {
            waiops_device_options options = deviceOptions(target, cache, 0);
            return new Device(waiops_device_open, context.get(), index, &options);
          },
          "index"_a, "target"_a.none(), "cache"_a.none(), WithoutGil());

  module.def("cpu_info", [] {
    waiops_device_info info = WAIOPS_INIT(waiops_device_info);
    check(waiops_cpu_info(&info));
    return toTuple(info);
  });
  module.def(
      "open_cpu",
      [](const Text &target, uint64_t threads) {
        waiops_device_options options = deviceOptions(target, std::nullopt, threads);
        return new Device(waiops_device_open_cpu, &options);
      },
      "target"_a.none(), "threads"_a);
}

void openBundle(Bundle *self, const nb::bytes &data) {
  const void *bytes = data.data();
  size_t size = data.size();
  nb::gil_scoped_release released;
  waiops_bundle *handle = nullptr;
  check(waiops_bundle_open(bytes, size, &handle));
  Bundle bundle{{handle, waiops_bundle_release}};
  check(waiops_bundle_describe(handle, &bundle.info));
  new (self) Bundle(std::move(bundle));
}

/// For each: name, channels, lo, hi, NumPy's name for its type, max_height and max_width.
nb::list valuesOf(const Bundle &bundle, waiops_role role, size_t count) {
  nb::list values;
  for (size_t index = 0; index < count; ++index) {
    waiops_value_info info = WAIOPS_INIT(waiops_value_info);
    check(waiops_bundle_value_info(bundle.handle.get(), role, index, &info));
    values.append(nb::make_tuple(toStr(info.name), info.channels, info.lo, info.hi,
                                 nameOf(narrowestType(info.lo, info.hi)), info.max_height,
                                 info.max_width));
  }
  return values;
}

void bindBundle(nb::module_ &module) {
  auto values = [](waiops_role role, size_t waiops_bundle_info::*count) {
    return [=](const Bundle &bundle) { return valuesOf(bundle, role, bundle.info.*count); };
  };
  nb::class_<Bundle>(module, "Bundle")
      .def("__init__", openBundle, "data"_a)
      .def_prop_ro("inputs", values(WAIOPS_ROLE_INPUT, &waiops_bundle_info::input_count))
      .def_prop_ro("states", values(WAIOPS_ROLE_STATE, &waiops_bundle_info::state_count))
      .def_prop_ro("scalars", values(WAIOPS_ROLE_SCALAR, &waiops_bundle_info::scalar_count))
      .def_prop_ro("outputs", values(WAIOPS_ROLE_OUTPUT, &waiops_bundle_info::output_count))
      .def_prop_ro("meta_json", [](const Bundle &bundle) { return toStr(bundle.info.meta_json); })
      .def_prop_ro("source_hash",
                   [](const Bundle &bundle) { return toStr(bundle.info.source_hash); })
      .def_prop_ro("source",
                   [](const Bundle &bundle) {
                     return nb::bytes(bundle.info.source, bundle.info.source_bytes);
                   })
      .def_prop_ro("variants", [](const Bundle &bundle) {
        nb::list names;
        for (size_t index = 0; index < bundle.info.variant_count; ++index)
          names.append(toStr(waiops_bundle_variant_name(bundle.handle.get(), index)));
        return names;
      });
}

void bindModel(nb::module_ &module) {
  auto text = [](const char *waiops_model_info::*field) {
    return [=](const Model &model) {
      waiops_model_info info = WAIOPS_INIT(waiops_model_info);
      check(waiops_model_describe(model.get(), &info));
      return toStr(info.*field);
    };
  };
  nb::class_<Model>(module, "Model")
      .def(
          "__init__",
          [](Model *self, const Device &device, const Bundle &bundle, const Text &variant) {
            waiops_model_options options = WAIOPS_INIT(waiops_model_options);
            options.variant = orNull(variant);
            new (self) Model(waiops_model_load, device.get(), bundle.handle.get(), &options);
          },
          "device"_a, "bundle"_a, "variant"_a.none(), WithoutGil())
      .def_prop_ro("variant", text(&waiops_model_info::variant))
      .def_prop_ro("passed_over", text(&waiops_model_info::passed_over));
}

void bindTensor(nb::module_ &module) {
  // waiops.Tensor derives from this, so the methods' names are private.
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<const Device &>(), "device"_a)
      .def("_describe",
           [](const Tensor &tensor) {
             waiops_tensor_info info = tensor.describe();
             auto [channels, height, width] = info.shape;
             return nb::make_tuple(channels, height, width, info.lo, info.hi);
           })
      .def("_write", &Tensor::write, "array"_a)
      .def("_read", &Tensor::read);
}

template <class Callee> nb::class_<Callee> bindCallee(nb::module_ &module, const char *name) {
  return nb::class_<Callee>(module, name)
      .def(
          "call",
          [](Callee &callee, nb::tuple inputs, nb::handle scalars, nb::handle resident,
             nb::handle out, nb::dict named) {
            return callee.call({std::move(inputs), scalars, resident, out, std::move(named)});
          },
          "inputs"_a, "scalars"_a.none(), "resident"_a.none(), "out"_a.none(), "named"_a);
}

void bindSessions(nb::module_ &module) {
  bindCallee<SessionPool>(module, "SessionPool")
      .def(nb::init<const Model &, const Bundle &, uint64_t, nb::object, nb::object>(), "model"_a,
           "bundle"_a, "memory_cap"_a, "tensor_type"_a, "device"_a, nb::keep_alive<1, 2>())
      .def(
          "open",
          [](const SessionPool &pool, bool durable) { return pool.open(durable).release(); },
          "durable"_a);
  bindCallee<Session>(module, "Session")
      .def("reset_state", &Session::resetState)
      .def("read_state", &Session::readState, "index"_a)
      .def("write_state", &Session::writeState, "index"_a, "array"_a)
      .def("get_state", &Session::getState, "index"_a, "tensor"_a)
      .def("set_state", &Session::setState, "index"_a, "tensor"_a)
      .def("save_state", &Session::saveState)
      .def("restore_state", &Session::restoreState, "saved"_a);
}

} // namespace
} // namespace waiops::python

NB_MODULE(_runtime, module) {
  using namespace waiops::python;
  pthread_atfork(nullptr, nullptr, [] { ++forkDepth; });
  // Python does not promise to free what is alive at exit, and a library prints nothing.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raiseFailure);
  importNumpy();
  module.attr("version") = waiops_version();
  module.def("bfloat16_bits", bfloat16Bits, "tensor"_a);
  bindDevices(module);
  bindBundle(module);
  bindModel(module);
  bindTensor(module);
  bindSessions(module);
  module.attr("Callable") = makeCallableType();
}
