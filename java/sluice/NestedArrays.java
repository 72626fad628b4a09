package sluice;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Arrays such as {@code float[2][3][4]}, whose rows are the innermost arrays. */
final class NestedArrays {
  private NestedArrays() {}

  static Class<?> elementClassOf(Object array) {
    Class<?> type = array.getClass();
    while (type.isArray()) type = type.getComponentType();
    return type;
  }

  /** Going by the first array on each axis. */
  static long[] shapeOf(Object array) {
    int rank = 0;
    for (Class<?> type = array.getClass(); type.isArray(); type = type.getComponentType()) ++rank;
    long[] shape = new long[rank];
    for (int axis = 0; axis < rank && array != null; ++axis) {
      shape[axis] = Array.getLength(array);
      array = shape[axis] == 0 ? null : Array.get(array, 0);
    }
    return shape;
  }

  static Object create(Class<?> element, long[] shape) {
    int[] lengths = new int[shape.length];
    Arrays.setAll(lengths, axis -> length(shape[axis]));
    return Array.newInstance(element, lengths);
  }

  static int length(long count) {
    if (count <= Integer.MAX_VALUE)
      return (int) count;
    throw new SluiceException(
        SluiceException.Code.RESOURCE_EXHAUSTED, count + " elements are too many for a Java array");
  }

  /** In row-major order. Throws unless the array has that shape throughout. */
  static Object[] rowsOf(Object array, long[] shape) {
    List<Object> rows = new ArrayList<>();
    addRows(array, shape, 0, rows);
    return rows.toArray();
  }

  private static void addRows(Object array, long[] shape, int axis, List<Object> rows) {
    if (array == null)
      throw SluiceException.invalid("the array has null for axis " + axis);
    if (Array.getLength(array) != shape[axis]) {
      throw SluiceException.invalid("the array is ragged: axis " + axis + " has the lengths "
          + shape[axis] + " and " + Array.getLength(array));
    }
    if (axis == shape.length - 1) {
      rows.add(array);
      return;
    }
    for (Object inner : (Object[]) array) addRows(inner, shape, axis + 1, rows);
  }
}
