/* A node never changes once released. New functions go in a new node. */
SLUICE_1 {
  global:
    SluiceConfigureThreads;
    SluiceErrorCode;
    SluiceErrorFree;
    SluiceErrorMessage;
    SluiceSessionFree;
    SluiceSessionInput;
    SluiceSessionInputCount;
    SluiceSessionLoad;
    SluiceSessionOutput;
    SluiceSessionOutputCount;
    SluiceSessionRun;
    SluiceSpecName;
    SluiceSpecRank;
    SluiceSpecShape;
    SluiceSpecType;
    SluiceTensorData;
    SluiceTensorFree;
    SluiceTensorRank;
    SluiceTensorShape;
    SluiceTensorType;
    SluiceTensorWrap;
    SluiceVariant;
    SluiceVersion;
  local:
    *;
};

SLUICE_2 {
  global:
    SluiceSessionRunInto;
    SluiceSpecContents;
    SluiceSpecIsOptional;
    SluiceTensorFromStrings;
    SluiceTensorItem;
    SluiceTensorItemCount;
    SluiceTensorMap;
    SluiceTensorSequence;
    SluiceTensorString;
    SluiceTensorWrapBuffer;
} SLUICE_1;
