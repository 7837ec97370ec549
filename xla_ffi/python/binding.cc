// The Python module `_binding`, which hands NumPy's arrays to the kernels.
//
// It uses only the stable interfaces of Python and NumPy, so one build serves every version of
// both. The kernels stay in their own libraries, and Python passes the address of `jaxdsp_run`.
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <Python.h>
#include <numpy/arrayobject.h>

#include <memory>
#include <vector>

#include "runtime/host.h"

namespace jaxdsp {
namespace {

// As in `_core/memory.py`: JAX uses a result in place only if it starts on such a boundary.
constexpr Index kAlignment = 64, kSmallBytes = 1 << 14;
// A call with fewer bytes than this is over sooner than a thread could get the GIL back.
constexpr Index kBytesToReleaseGil = 1 << 14;

// Python's error has been set, and the call must return null.
struct PythonError {};

[[noreturn]] void fail(PyObject* type, const char* message) {
  PyErr_Format(type, "jaxdsp: %s", message);
  throw PythonError();
}

template <class T>
T* checked(T* pointer) {
  if (!pointer) throw PythonError();
  return pointer;
}

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

PyArrayObject* as_array(const Owned& array) {
  return reinterpret_cast<PyArrayObject*>(array.get());
}

Type type_of(PyArrayObject* array) {
  switch (PyArray_TYPE(array)) {
    case NPY_INT32:
    case NPY_UINT32:
      return Type::kInt32;
    case NPY_FLOAT32:
      return Type::kFloat32;
    case NPY_FLOAT64:
      return Type::kFloat64;
    case NPY_COMPLEX64:
      return Type::kComplex64;
    case NPY_COMPLEX128:
      return Type::kComplex128;
  }
  fail(PyExc_TypeError, "no kernel takes an array of this type");
}

// The array itself if a kernel can read it where it lies, and otherwise a copy.
Owned readable(PyObject* given) {
  if (PyArray_Check(given) && PyArray_ISCARRAY_RO(reinterpret_cast<PyArrayObject*>(given))) {
    return Owned(Py_NewRef(given));
  }
  return Owned(checked(PyArray_FROM_OF(given, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_NOTSWAPPED)));
}

// An uninitialised array for a pair of a shape and a type.
Owned new_result(PyObject* wanted) {
  PyObject *shape = checked(PyTuple_GetItem(wanted, 0)),
           *type = checked(PyTuple_GetItem(wanted, 1));
  const int rank = PyTuple_Size(shape);
  if (rank < 0 || rank > NPY_MAXDIMS || !PyArray_DescrCheck(type)) {
    fail(PyExc_TypeError, "a result needs a tuple of extents and a dtype");
  }
  auto* dtype = reinterpret_cast<PyArray_Descr*>(type);
  npy_intp extents[NPY_MAXDIMS];
  double bytes = PyDataType_ELSIZE(dtype);
  for (int axis = 0; axis < rank; ++axis) {
    bytes *= extents[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    if (extents[axis] < 0 || bytes > 0x1p53) fail(PyExc_ValueError, "a result's size is invalid");
  }
  const auto array_at = [&](void* data) {
    Py_INCREF(type);  // The array takes this reference over.
    return Owned(checked(PyArray_NewFromDescr(&PyArray_Type, dtype, rank, extents, nullptr, data,
                                              data ? NPY_ARRAY_CARRAY : 0, nullptr)));
  };
  if (bytes < kSmallBytes) return array_at(nullptr);

  const npy_intp room = bytes + kAlignment;
  Owned memory(checked(PyArray_SimpleNew(1, &room, NPY_UINT8)));
  char* start = PyArray_BYTES(as_array(memory));
  Owned result = array_at(start + -reinterpret_cast<std::uintptr_t>(start) % kAlignment);
  if (PyArray_SetBaseObject(as_array(result), memory.release()) < 0) throw PythonError();
  return result;
}

// A dict of names and numbers, as `jaxdsp_run` takes it.
struct Options {
  static constexpr int kMost = 32;
  const char* names[kMost];
  double values[kMost];
  int count = 0;

  explicit Options(PyObject* dict) {
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &name, &value); ++count) {
      if (count == kMost) fail(PyExc_ValueError, "there are too many options");
      names[count] = checked(PyUnicode_AsUTF8AndSize(name, nullptr));
      values[count] = PyFloat_AsDouble(value);
    }
    if (PyErr_Occurred()) throw PythonError();
  }
};

PyObject* run(PyObject* const* args, Py_ssize_t count) {
  constexpr int kFirstOperand = 5;
  if (count < kFirstOperand) fail(PyExc_TypeError, "a call has too few arguments");
  const auto entry = reinterpret_cast<decltype(&jaxdsp_run)>(PyLong_AsVoidPtr(args[0]));
  const char* kernel = checked(PyUnicode_AsUTF8AndSize(args[1], nullptr));
  const int threads = PyLong_AsLong(args[2]);
  const Options options(args[3]);
  const int operands = count - kFirstOperand, results = PyTuple_Size(args[4]);
  if (results < 0) throw PythonError();

  std::vector<Owned> arrays;
  std::vector<Index> words;
  arrays.reserve(operands + results), words.reserve(8 * (operands + results));
  Index bytes = 0;
  for (int i = 0; i < operands + results; ++i) {
    PyArrayObject* array = as_array(
        arrays.emplace_back(i < operands ? readable(args[kFirstOperand + i])
                                         : new_result(PyTuple_GetItem(args[4], i - operands))));
    words.insert(words.end(), {static_cast<Index>(type_of(array)),
                               reinterpret_cast<Index>(PyArray_DATA(array)), PyArray_NDIM(array)});
    words.insert(words.end(), PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
    bytes += PyArray_NBYTES(array);
  }

  char error[256];
  PyThreadState* released = bytes >= kBytesToReleaseGil ? PyEval_SaveThread() : nullptr;
  const int status = entry(kernel, words.data(), operands, results, options.names, options.values,
                           options.count, threads, error, sizeof error);
  if (released) PyEval_RestoreThread(released);
  if (status != 0) fail(status == 2 ? PyExc_MemoryError : PyExc_RuntimeError, error);

  PyObject* list = checked(PyList_New(results));
  for (int i = 0; i < results; ++i) PyList_SetItem(list, i, arrays[operands + i].release());
  return list;
}

PyObject* run_from_python(PyObject*, PyObject* const* args, Py_ssize_t count) {
  try {
    return run(args, count);
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

PyMethodDef methods[] = {
    {"run", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(run_from_python)), METH_FASTCALL,
     "run(entry, kernel, threads, options, wanted, *operands) gives a list of the results. "
     "`wanted` is a tuple with the shape and the dtype of each."},
    {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_binding", nullptr, -1, methods};

}  // namespace
}  // namespace jaxdsp

PyMODINIT_FUNC PyInit__binding() {
  return PyArray_ImportNumPyAPI() < 0 ? nullptr : PyModule_Create(&jaxdsp::definition);
}
