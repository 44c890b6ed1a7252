package worker

var RunChores = RunBackgroundTasks
