package wire

// A HostDrainRequest says why a host is drained.
type HostDrainRequest struct {
	Reason string `json:"reason,omitempty" maxLength:"500"`
}

// A Diagnosis is what the doctor found.
type Diagnosis struct {
	Healthy  bool            `json:"healthy" doc:"No finding is a problem."`
	Findings []DoctorFinding `json:"findings"`
}

// A DoctorFinding is the state of one part of the fleet.
type DoctorFinding struct {
	Part     Part     `json:"part" enum:"server,host,adb_key,provider,phone"`
	Name     string   `json:"name,omitempty"`
	Severity Severity `json:"severity" enum:"ok,warning,problem"`
	Message  string   `json:"message" doc:"Unless all is well, the cause and the remedy."`
}

// A Part is what a DoctorFinding is about.
type Part string

// The parts of a fleet.
const (
	ServerPart   Part = "server"
	HostPart     Part = "host"
	ADBKeyPart   Part = "adb_key"
	ProviderPart Part = "provider"
	PhonePart    Part = "phone"
)

// Severity says whether a person must act.
type Severity string

// The severities of a DoctorFinding. A Warning was asked for, or passes by itself.
const (
	Fine    Severity = "ok"
	Warning Severity = "warning"
	Problem Severity = "problem"
)

// Diagnose sums up findings.
func Diagnose(findings ...DoctorFinding) Diagnosis {
	diagnosis := Diagnosis{Healthy: true, Findings: findings}
	for _, finding := range findings {
		diagnosis.Healthy = diagnosis.Healthy && finding.Severity != Problem
	}
	return diagnosis
}
