package sluice;

/** Describes a value: a {@link TensorInfo}, a {@link SequenceInfo} or a {@link MapInfo}. */
public interface ValueInfo {}
