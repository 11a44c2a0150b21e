/* The waiops runtime: runs compiled graphs (.waib bundles) in exact integer arithmetic. C99.
 *
 *   context -> device \
 *                      model -> session: reshape, bind, submit, wait
 *              bundle /
 *
 * docs/c-api.md is the manual.
 *
 * Ownership. A function whose last parameter is a pointer to a handle gives the caller that handle,
 * or NULL on failure. Pass it once to its _release function, which accepts NULL. A handle keeps
 * alive what it was made from, so handles may be released in any order. Strings that come from a
 * handle last as long as it does. Strings and structs that are passed in are copied.
 *
 * Threads. Any number of threads may use a context, device, bundle, model, tensor or profile at
 * once. A session may be used by one thread at a time.
 *
 * Growth. A struct that starts with `struct_size` may gain fields at its end, and zero is every
 * field's default. Start one as `waiops_model_options options = WAIOPS_INIT(waiops_model_options);`
 * whether it is passed in or filled. A NULL pointer to options gives the defaults.
 *
 * The library never prints, exits or lets an exception out. */
#ifndef WAIOPS_H
#define WAIOPS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define WAIOPS_API __attribute__((visibility("default")))
#else
#define WAIOPS_API
#endif

/* clang-format off */
#ifdef __cplusplus
#define WAIOPS_INIT(type) [] { type blank{}; blank.struct_size = sizeof blank; return blank; }()
#else
#define WAIOPS_INIT(type) {.struct_size = sizeof(type)}
#endif
/* clang-format on */

/* ---- Status ---- */

typedef enum waiops_status {
  WAIOPS_OK = 0,
  /* Refusals (SPEC §1). They depend on the graph and the arguments alone, and have a site. */
  WAIOPS_MALFORMED = 1,
  WAIOPS_UNSUPPORTED = 2,
  WAIOPS_FIELD_RANGE = 3,
  WAIOPS_MODEL_MISMATCH = 4,
  WAIOPS_GEOMETRY_MISMATCH = 5,
  WAIOPS_TOO_LARGE = 6,
  WAIOPS_UNPROVEN = 7,
  WAIOPS_OVERFLOW = 8,
  /* Errors. */
  WAIOPS_USAGE = 32,         /* A wrong argument, or a call out of order. */
  WAIOPS_FILE = 33,          /* A file cannot be read, or a bundle is damaged or too new. */
  WAIOPS_NO_DEVICE = 34,     /* The device is absent, or can run no variant of the bundle. */
  WAIOPS_DEVICE_LIMIT = 35,  /* The decode is valid, but more than this device can hold. */
  WAIOPS_DEVICE_FAILED = 36, /* The device or its driver failed. */
  WAIOPS_INTERNAL = 37,      /* A bug in waiops. */
  /* Only a session that has a progress callback gives this, and only when that asks for it. */
  WAIOPS_CANCELLED = 38
} waiops_status;

/* The library's version, such as "0.1.0". */
WAIOPS_API const char *waiops_version(void);
/* "ok", "field_range" and so on. */
WAIOPS_API const char *waiops_status_name(waiops_status status);
/* The calling thread's latest failure: what was found and what is allowed, and for a refusal its
 * site, such as "op:3" (otherwise ""). Both last until the thread's next failure. */
WAIOPS_API const char *waiops_error_message(void);
WAIOPS_API const char *waiops_error_site(void);

/* ---- Devices ---- */

typedef struct waiops_context waiops_context;
typedef struct waiops_device waiops_device;

typedef struct waiops_context_options {
  size_t struct_size;
  /* Runs under the Vulkan validation layer, with synchronisation checks; its messages become
   * WAIOPS_DEVICE_FAILED. WAIOPS_VALIDATE=1 in the environment does the same. */
  int validate;
} waiops_context_options;

typedef enum waiops_device_kind {
  WAIOPS_DEVICE_DISCRETE_GPU = 0,
  WAIOPS_DEVICE_INTEGRATED_GPU = 1,
  WAIOPS_DEVICE_OTHER_GPU = 2,
  WAIOPS_DEVICE_SOFTWARE = 3, /* A Vulkan driver that runs on the CPU, such as lavapipe. */
  WAIOPS_DEVICE_CPU = 4       /* Native code: see waiops_device_open_cpu(). */
} waiops_device_kind;

typedef struct waiops_device_info {
  size_t struct_size;
  waiops_device_kind kind;
  const char *name;
  const char *driver;      /* Its name and version. */
  const char *best_target; /* The name of the best named target that the device supports. */
  const char *target_json; /* All that the device offers, as a target. */
  const char *quirks;      /* Known defects of the driver, one a line; "" for none. */
  uint64_t memory_bytes;
  uint32_t compute_units;
} waiops_device_info;

typedef struct waiops_device_options {
  size_t struct_size;
  /* A target's name, or its JSON. The device then offers nothing beyond that target, and opening
   * fails with WAIOPS_NO_DEVICE if it offers less. */
  const char *target;
  /* A directory in which to keep the driver's compiled pipelines between runs. They are written
   * when the device goes. A cache that is damaged, stale or cannot be written is ignored. */
  const char *cache_directory;
  /* When not 0, lowers the device's limit on the size of one buffer. */
  uint64_t max_buffer_bytes;
  /* For the CPU: the most threads that work on a decode, the waiting one among them. 0: one for
   * each core that the process may use. The count never changes a result. */
  uint64_t threads;
} waiops_device_options;

/* Finds the devices. A machine with no Vulkan loader or driver has none, which is not a failure. */
WAIOPS_API waiops_status waiops_context_create(const waiops_context_options *options,
                                               waiops_context **context);
WAIOPS_API void waiops_context_release(waiops_context *context);
/* Fails with the validation layer's messages that no other call has given, such as those from
 * releasing a device. */
WAIOPS_API waiops_status waiops_context_check(const waiops_context *context);
/* Devices are numbered best first: hardware, and then software drivers, the newest first. */
WAIOPS_API size_t waiops_context_device_count(const waiops_context *context);
WAIOPS_API waiops_status waiops_context_device_info(const waiops_context *context, size_t index,
                                                    waiops_device_info *info);

/* Fails with WAIOPS_NO_DEVICE, and says why, when there is no device of that number. */
WAIOPS_API waiops_status waiops_device_open(waiops_context *context, size_t index,
                                            const waiops_device_options *options,
                                            waiops_device **device);
/* The processor that runs this process. It needs no context, and loads no Vulkan driver. Both calls
 * fail with WAIOPS_NO_DEVICE where no target fits it. The strings last as long as the process.
 * A decode on this device runs during waiops_session_wait(), and has no timeout. */
WAIOPS_API waiops_status waiops_cpu_info(waiops_device_info *info);
WAIOPS_API waiops_status waiops_device_open_cpu(const waiops_device_options *options,
                                                waiops_device **device);
WAIOPS_API void waiops_device_release(waiops_device *device);
/* Not 0 once a call has found the device lost. It then refuses all work; open it again. */
WAIOPS_API int waiops_device_is_lost(const waiops_device *device);
/* 0 once a device has been released while work that timed out was still running. exit() would run
 * the driver's destructors under its threads, and may crash; flush and call _Exit() instead. */
WAIOPS_API int waiops_exit_is_safe(void);
/* The target to compile for, as JSON: the one in the options, or else the best named one. */
WAIOPS_API const char *waiops_device_target(const waiops_device *device);
/* WAIOPS_OK if the device can run a target, given by name or as JSON; else WAIOPS_NO_DEVICE. */
WAIOPS_API waiops_status waiops_device_supports(const waiops_device *device, const char *target);

/* ---- Bundles ---- */

typedef struct waiops_bundle waiops_bundle;

typedef struct waiops_bundle_info {
  size_t struct_size;
  size_t input_count; /* The inputs that the caller passes: state inputs are not among them. */
  size_t state_count;
  size_t scalar_count;
  size_t output_count;
  size_t variant_count;
  const char *compiler;
  const char *meta_json; /* The graph's `meta`. */
  const void *source;    /* The graph, as a packed (.wai) file. */
  size_t source_bytes;
  const char *source_hash; /* Its SHA-256, in hex. */
} waiops_bundle_info;

typedef enum waiops_role {
  WAIOPS_ROLE_INPUT = 0,
  WAIOPS_ROLE_STATE = 1,
  WAIOPS_ROLE_SCALAR = 2,
  WAIOPS_ROLE_OUTPUT = 3
} waiops_role;

typedef struct waiops_value_info {
  size_t struct_size;
  const char *name;
  int64_t channels;              /* 0 for a scalar. */
  int64_t lo, hi;                /* Every element is, or must be, within these. */
  int64_t max_height, max_width; /* 0 where none are declared. */
} waiops_value_info;

/* Verifies a bundle and keeps a copy. A bundle holds code: trust it as you would a library. */
WAIOPS_API waiops_status waiops_bundle_open(const void *bytes, size_t size, waiops_bundle **bundle);
WAIOPS_API waiops_status waiops_bundle_open_file(const char *path, waiops_bundle **bundle);
WAIOPS_API void waiops_bundle_release(waiops_bundle *bundle);
WAIOPS_API waiops_status waiops_bundle_describe(const waiops_bundle *bundle,
                                                waiops_bundle_info *info);
/* Values are numbered from 0 within their role, in the graph's order, here and below. */
WAIOPS_API waiops_status waiops_bundle_value_info(const waiops_bundle *bundle, waiops_role role,
                                                  size_t index, waiops_value_info *info);
/* Variants are numbered best first. NULL past the last. */
WAIOPS_API const char *waiops_bundle_variant_name(const waiops_bundle *bundle, size_t index);

/* ---- Models ---- */

typedef struct waiops_model waiops_model;

typedef struct waiops_model_options {
  size_t struct_size;
  const char *variant;   /* Considers only the variant of this name. */
  int skip_known_answer; /* Trusts the driver, and loads sooner. */
} waiops_model_options;

typedef struct waiops_model_info {
  size_t struct_size;
  const char *variant;
  const char *target_json;
  /* A line "NAME: why" for each better variant; "" for none. If the device only lacks a feature,
   * and is not at fault, `why` starts with "it needs". */
  const char *passed_over;
  uint64_t resident_bytes; /* Weights and constants on the device. */
} waiops_model_info;

/* Takes the first variant that the device supports and that passes its probe and its known-answer
 * test, and makes its weights resident. */
WAIOPS_API waiops_status waiops_model_load(waiops_device *device, const waiops_bundle *bundle,
                                           const waiops_model_options *options,
                                           waiops_model **model);
WAIOPS_API void waiops_model_release(waiops_model *model);
WAIOPS_API waiops_status waiops_model_describe(const waiops_model *model, waiops_model_info *info);

/* ---- Sessions ---- */

/* One sequence of decodes, with its working memory and its state. Sessions are independent: while
 * one computes, another of the same model can be converting and transferring. */
typedef struct waiops_session waiops_session;

/* Is called some times a second during a long waiops_session_wait(), on the thread that waits, and
 * never during a short decode. `done` is an estimate, which rises from 0 towards 1; during
 * waiops_session_profile() it is always 0. Return 0 to go on. Anything else ends the call with
 * WAIOPS_CANCELLED, which leaves the state and the outputs (but a VkBuffer) as they were. The
 * callback may read or save the session's state, but not use it otherwise, and must return. */
typedef int (*waiops_progress_callback)(void *user_data, double done);

typedef struct waiops_session_options {
  size_t struct_size;
  uint64_t memory_cap; /* The most `peak_bytes`; 0 for no cap. Larger decodes run in bands. */
  int poison;          /* Fills outputs and working memory with junk before each decode. */
  uint32_t timeout_ms; /* For each submission to a queue. 0: a minute, or an hour for software. */
  /* The caller supplies the working memory on the CPU: see waiops_session_bind_workspace(). */
  uint64_t caller_workspace;
  waiops_progress_callback progress; /* May be NULL. */
  void *progress_data;               /* Its `user_data`. */
  /* Keeps a copy of the state on the host, so that it can be read and saved after the device is
   * lost. Each wait then ends by copying the new state back. */
  uint64_t durable_state;
} waiops_session_options;

typedef struct waiops_shape {
  int64_t channels, height, width;
} waiops_shape;

typedef enum waiops_type {
  WAIOPS_INT8 = 1,
  WAIOPS_UINT8 = 2,
  WAIOPS_INT16 = 3,
  WAIOPS_UINT16 = 4,
  WAIOPS_INT32 = 5,
  WAIOPS_UINT32 = 6,
  WAIOPS_INT64 = 7,
  WAIOPS_UINT64 = 8
} waiops_type;

/* The caller's memory, with elements aligned to their size. The type of a buffer that is written
 * must hold the tensor's whole bound. One that is only read may have any type. */
typedef struct waiops_buffer {
  size_t struct_size;
  waiops_type type;
  void *data;        /* The lowest address of any element. */
  size_t size_bytes; /* At least to the end of the element at the highest address. */
  /* From one channel, row or column to the next, each a multiple of the element's size. With 0,
   * columns are adjacent, a row follows the last column, and a channel the last row: so all zeros
   * is dense (C, H, W), and interleaved bytes have a channel stride of 1 and a column stride of C.
   * A negative stride runs that axis backwards, as in BGR or bottom-up pictures. Bytes between the
   * elements are neither read nor written. The axes of a buffer that is written must not overlap.
   */
  int64_t channel_stride_bytes, row_stride_bytes, column_stride_bytes;
} waiops_buffer;

typedef struct waiops_memory_info {
  size_t struct_size;
  uint64_t peak_bytes;      /* What a decode works in, less weights, inputs and outputs. */
  uint64_t device_bytes;    /* All the device memory that it needs, the model's weights included. */
  uint64_t workspace_bytes; /* For waiops_session_bind_workspace(). 0 on a Vulkan device. */
  uint64_t bands;           /* 1 unless the decode is too large to run whole. */
} waiops_memory_info;

WAIOPS_API waiops_status waiops_session_create(waiops_model *model,
                                               const waiops_session_options *options,
                                               waiops_session **session);
/* Waits for a decode that is still running, and discards its outputs. */
WAIOPS_API void waiops_session_release(waiops_session *session);

/* Plans for these inputs' shapes and these scalars, and forgets the bound buffers. It gives every
 * refusal but an element's being out of range, and WAIOPS_DEVICE_LIMIT. It must come before the
 * first decode, after its own failure, and after a state's sides change; with nothing changed it is
 * nearly free, so a sequence can simply call it before each decode. */
WAIOPS_API waiops_status waiops_session_reshape(waiops_session *session, const waiops_shape *inputs,
                                                size_t input_count, const int64_t *scalars,
                                                size_t scalar_count);
WAIOPS_API waiops_status waiops_session_output_shape(const waiops_session *session, size_t index,
                                                     waiops_shape *shape);
WAIOPS_API waiops_status waiops_session_memory(const waiops_session *session,
                                               waiops_memory_info *info);

/* Every input and output must be bound before a submit. Bindings last until the next reshape. */
WAIOPS_API waiops_status waiops_session_bind_input(waiops_session *session, size_t index,
                                                   const waiops_buffer *buffer);
WAIOPS_API waiops_status waiops_session_bind_output(waiops_session *session, size_t index,
                                                    const waiops_buffer *buffer);
/* For a session created with `caller_workspace`, which allocates none of its own: at least
 * `workspace_bytes`, aligned to 64. It too is bound until the next reshape. It is used only from
 * submit until wait returns, so sessions that take turns can share one. If 0 bytes are needed, this
 * call is optional and `data` may be NULL. */
WAIOPS_API waiops_status waiops_session_bind_workspace(waiops_session *session, void *data,
                                                       size_t size_bytes);
/* Checks the inputs' ranges (WAIOPS_FIELD_RANGE), copies them, and starts the decode. A long one
 * is cut into short submissions, and all but the first are made by waiops_session_wait(), unless
 * the queue is an application's. A decode in bands runs wholly in the wait. */
WAIOPS_API waiops_status waiops_session_submit(waiops_session *session);
/* Waits for the decode. Only on success are the outputs written and the state advanced. */
WAIOPS_API waiops_status waiops_session_wait(waiops_session *session);

/* ---- State ---- */

/* Starts a new sequence: every state goes back to its `init`. */
WAIOPS_API waiops_status waiops_session_reset_state(waiops_session *session);
/* The shape is all zeros while the state has no value of its own, and stands at its `init`. */
WAIOPS_API waiops_status waiops_session_state_shape(const waiops_session *session, size_t index,
                                                    waiops_shape *shape);
WAIOPS_API waiops_status waiops_session_read_state(waiops_session *session, size_t index,
                                                   const waiops_buffer *buffer);
/* Refuses wrong channels, an empty side or an element out of range, and then changes nothing. */
WAIOPS_API waiops_status waiops_session_write_state(waiops_session *session, size_t index,
                                                    const waiops_shape *shape,
                                                    const waiops_buffer *buffer);

/* Writes all the states as bytes that a session of the same graph can restore, on any device. It
 * always sets `size`; with `bytes` NULL it does no more. */
WAIOPS_API waiops_status waiops_session_save_state(const waiops_session *session, void *bytes,
                                                   size_t capacity, size_t *size);
/* WAIOPS_FILE if the bytes are damaged or another graph's. A failure changes nothing. */
WAIOPS_API waiops_status waiops_session_restore_state(waiops_session *session, const void *bytes,
                                                      size_t size);

/* ---- Tensors ---- */

/* A value that stays on a device, with bounds that are known to hold. It passes between the
 * sessions and states of that waiops_device. Whatever takes its value keeps it: a later change to
 * the tensor disturbs neither a state nor a decode that is running. */
typedef struct waiops_tensor waiops_tensor;

typedef struct waiops_tensor_info {
  size_t struct_size;
  waiops_shape shape; /* All zeros while it has no value. */
  int64_t lo, hi;     /* Every element is within these. */
} waiops_tensor_info;

/* It has no value at first. Its shape, bounds and memory come with each value. */
WAIOPS_API waiops_status waiops_tensor_create(waiops_device *device, waiops_tensor **tensor);
WAIOPS_API void waiops_tensor_release(waiops_tensor *tensor);
WAIOPS_API waiops_status waiops_tensor_describe(const waiops_tensor *tensor,
                                                waiops_tensor_info *info);
/* Its bounds become the least and the greatest element. */
WAIOPS_API waiops_status waiops_tensor_write(waiops_tensor *tensor, const waiops_shape *shape,
                                             const waiops_buffer *buffer);
WAIOPS_API waiops_status waiops_tensor_read(const waiops_tensor *tensor,
                                            const waiops_buffer *buffer);

/* Each submit takes the value that the tensor then has, which must be of the planned shape. If its
 * bounds are within the input's range, no element is checked. Otherwise the device checks them, and
 * WAIOPS_FIELD_RANGE may come from the wait. */
WAIOPS_API waiops_status waiops_session_bind_input_tensor(waiops_session *session, size_t index,
                                                          const waiops_tensor *tensor);
/* Each wait that succeeds gives the tensor the output, with its proven bound. */
WAIOPS_API waiops_status waiops_session_bind_output_tensor(waiops_session *session, size_t index,
                                                           waiops_tensor *tensor);
/* As waiops_session_read_state() and _write_state(), but the value is shared and not copied. Only a
 * tensor whose bounds pass the state's range is checked, by way of the host. */
WAIOPS_API waiops_status waiops_session_get_state(const waiops_session *session, size_t index,
                                                  waiops_tensor *tensor);
WAIOPS_API waiops_status waiops_session_set_state(waiops_session *session, size_t index,
                                                  const waiops_tensor *tensor);

/* ---- An application's own Vulkan objects ---- */

/* The types are spelled so that this header needs none of Vulkan's. */
typedef struct waiops_vulkan_device {
  size_t struct_size;
  void (*get_instance_proc_addr)(void); /* PFN_vkGetInstanceProcAddr */
  void *instance;                       /* VkInstance */
  void *physical_device;                /* VkPhysicalDevice */
  void *device;                         /* VkDevice */
  void *queue;                          /* VkQueue, with compute */
  uint32_t queue_family;
  uint32_t api_version; /* The instance's, from its VkApplicationInfo: at least 1.1. */
  /* Called around each vkQueueSubmit. Needed if other threads submit to the queue meanwhile. */
  void (*lock_queue)(void *user_data);
  void (*unlock_queue)(void *user_data);
  void *user_data;
} waiops_vulkan_device;

/* As waiops_buffer, in a VkBuffer that has VK_BUFFER_USAGE_STORAGE_BUFFER_BIT. The range must reach
 * to the end of the 32-bit word that holds its last element. */
typedef struct waiops_vulkan_buffer {
  size_t struct_size;
  waiops_type type;
  uint64_t buffer; /* VkBuffer */
  uint64_t offset_bytes, size_bytes;
  int64_t channel_stride_bytes, row_stride_bytes, column_stride_bytes;
} waiops_vulkan_buffer;

/* Works on the application's device and queue, which must outlive all that is made from the result.
 * The options' `target` says which features the application has enabled (the manual lists each
 * target's); NULL is "vulkan-base", which needs none. A decode is ordered after all work submitted
 * to the queue before it, and before all work submitted later; one in bands, which uses no VkBuffer
 * of the application's, is not. */
WAIOPS_API waiops_status waiops_device_wrap_vulkan(const waiops_vulkan_device *objects,
                                                   const waiops_device_options *options,
                                                   waiops_device **device);
/* A tensor that is the application's buffer, on a device from waiops_device_wrap_vulkan(). It can
 * only be described, and bound as an input or an output. Its bounds are its type's. Decodes read
 * and write it in place, so after one that fails an output's elements are undefined. The buffer
 * must outlive the decodes that use it. */
WAIOPS_API waiops_status waiops_tensor_wrap_vulkan(waiops_device *device, const waiops_shape *shape,
                                                   const waiops_vulkan_buffer *buffer,
                                                   waiops_tensor **tensor);

/* ---- Profiles ---- */

typedef struct waiops_profile waiops_profile;

typedef struct waiops_profile_options {
  size_t struct_size;
  uint32_t warm_up_ms; /* 0: 300, so that the clocks have risen. */
  uint32_t measure_ms; /* 0: 300. At least three submissions are timed. */
} waiops_profile_options;

typedef struct waiops_profile_info {
  size_t struct_size;
  double median_us, p95_us; /* Of a decode, from resident inputs to resident outputs. */
  uint32_t submissions;
  uint32_t decodes_per_submission;
  size_t kernel_count;
} waiops_profile_info;

typedef struct waiops_kernel_info {
  size_t struct_size;
  const char *name;
  double median_us; /* Within the whole network, but with no other kernel running beside it. */
  uint64_t workgroups;
  uint64_t multiply_adds, bytes_moved;                      /* The least that it must do. */
  int64_t registers, spill_bytes, shared_bytes, code_bytes; /* -1 where the driver does not say. */
} waiops_kernel_info;

/* Times the device's work on the bound inputs. Outputs need not be bound; the state is kept. */
WAIOPS_API waiops_status waiops_session_profile(waiops_session *session,
                                                const waiops_profile_options *options,
                                                waiops_profile **profile);
WAIOPS_API void waiops_profile_release(waiops_profile *profile);
WAIOPS_API waiops_status waiops_profile_describe(const waiops_profile *profile,
                                                 waiops_profile_info *info);
WAIOPS_API waiops_status waiops_profile_kernel_info(const waiops_profile *profile, size_t index,
                                                    waiops_kernel_info *info);

#ifdef __cplusplus
}
#endif

#endif /* WAIOPS_H */
