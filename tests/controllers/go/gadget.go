package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Gadget asks for a ConfigMap of the same name that holds its size.
type Gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec struct {
		Size string `json:"size,omitempty"`
		// Fault is a key of faults, or empty.
		Fault string `json:"fault,omitempty"`

		// Only the Assembler reads these.
		SecretName string    `json:"secretName,omitempty"`
		GadgetRef  Reference `json:"gadgetRef,omitzero"`
	} `json:"spec"`

	Status struct {
		ObservedGeneration int64  `json:"observedGeneration,omitempty"`
		LastSyncTime       string `json:"lastSyncTime,omitempty"`

		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

type Reference struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type GadgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Gadget `json:"items"`
}

func (g *Gadget) DeepCopy() *Gadget {
	out := *g
	g.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(g.Status.Conditions)
	return &out
}

func (g *Gadget) DeepCopyObject() runtime.Object { return g.DeepCopy() }

func (l *GadgetList) DeepCopyObject() runtime.Object {
	out := GadgetList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for _, gadget := range l.Items {
		out.Items = append(out.Items, *gadget.DeepCopy())
	}
	return &out
}

func addGadgets(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "toys.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Gadget{}, &GadgetList{})
	metav1.AddToGroupVersion(scheme, version)
}
