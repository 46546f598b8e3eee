// Package schemas defines what towtank reads and what it writes.
//
// Attributes carry what a CUE constraint cannot say to a person:
//
//	@want(...)     describes a valid value, for messages and the reference
//	@oneOf(a,b)    on a struct: exactly one of these fields is set
//	@atLeast(f)    this field is not below its sibling f
//	@shorthand(f)  on a struct: a bare value stands for its field f
//	@list()        this text may also be written as a list
package schemas

#Name: string & =~"^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$" @want("a lower-case name of letters, digits, - and .")

#Label: string & =~"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$" @want("a lower-case name of at most 63 letters, digits and -")

#Text: string & !="" @want("text")

#Quantity: string & =~"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]{1,2})?$" @want("a quantity such as 250m, 2 or 512Mi")

#CPU: string & =~"^([0-9]{1,6}(\\.[0-9]{1,3})?|\\.[0-9]{1,3}|[0-9]{1,9}m|[0-9]{1,3}k)$" @want("cores or millicores, such as 2, 0.5 or 250m")

// A lower-case m is refused: it means thousandths of a byte.
#Memory: string & =~"^([0-9]{1,15}|[0-9]{1,12}(\\.[0-9]+)?(k|Ki)|[0-9]{1,9}(\\.[0-9]+)?Mi?|[0-9]{1,6}(\\.[0-9]+)?Gi?|[0-9]{1,3}(\\.[0-9]+)?Ti?)$" @want("bytes with a unit, such as 512Mi or 2Gi")

#Duration: string & =~"^(0|([0-9]{1,9}(\\.[0-9]+)?[smhdw])+)$" @want("a duration with a unit, such as 30s, 5m, 2h or 2d14h")

#Version: string & =~"^v?[0-9]{1,2}\\.[0-9]{1,3}(\\.[0-9]+([-+].+)?)?$" @want("a version such as 1.34")

#Clock: string & =~"^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$" @want("a 24-hour time such as 08:00")

#Timestamp: string & =~"^[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\\.[0-9]+)?)? ?([Zz]|[-+][0-9]{2}:?[0-9]{2})?)?$" @want("a timestamp such as 2026-07-06T00:00:00-04:00")

#TimeZone: string & =~"^[A-Za-z][-+_/A-Za-z0-9]*$" @want("an IANA time zone such as Europe/Berlin or UTC")

#Replicas: int & >=0 & <=100000 @want("a whole number from 0 to 100000")

#Count: int & >=1 & <=100000 @want("a whole number from 1 to 100000")

#Fraction: number & >=0 & <=1 @want("a number from 0 to 1")

#LabelValue: string & =~"^([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?$" @want("a label value of at most 63 letters, digits, -, _ and .")

#Labels: [string]: #LabelValue

#Resources: {
	// Cores or millicores.
	cpu?: #CPU
	// Bytes.
	memory?: #Memory
}

#Requirements: {
	// What the scheduler reserves.
	requests?: #Resources
	// What the container may not exceed.
	limits?: #Resources
}

#Metadata: {
	// Names the document in messages and results.
	name!: #Name
	// Free labels.
	labels?: #Labels
	// Free annotations.
	annotations?: [string]: string
}
